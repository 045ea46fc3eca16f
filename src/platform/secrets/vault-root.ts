import { randomBytes } from 'node:crypto';
import {
  closeSync,
  existsSync,
  fsyncSync,
  mkdirSync,
  openSync,
  readFileSync,
  renameSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { hasCode, PullwrightError } from '../../contract/index.js';
import type { Environment } from '../config/index.js';
import type { Database } from '../database/index.js';
import { createCipher } from './cipher.js';
import type { Cipher } from './types.js';
import { secretsVariables } from './variables.js';

const KEY_FILE = 'root.key';
const PROOF_DOMAIN = 'root-proof';

interface Root {
  /** A variable's name, or `KEY_FILE`. */
  source: string;
  cipher: Cipher;
}

/** The cipher of the database's root key. A new database, and with `moveRoot` any, comes under the highest-ranked one. */
export function settleRoot(db: Database, environment: Environment, moveRoot: boolean): Promise<Cipher> {
  return db.transaction().execute(async (trx) => {
    const roots = availableRoots(environment);
    const recorded = await recordedRoot(trx);
    const current = recorded && roots.find(({ cipher }) => opens(cipher, recorded.proof));
    if (recorded && !current) throw rootUnavailable(recorded.source, roots, environment.dataDir);
    if (current && !moveRoot) return current.cipher;
    const best = roots[0] ?? generateRoot(environment.dataDir);
    if (current && current !== best) await reEncrypt(trx, current.cipher, best.cipher);
    if (current !== best || recorded?.source !== best.source) {
      const proof = best.cipher.seal(PROOF_DOMAIN, '', Buffer.alloc(0));
      await trx.deleteFrom('vault_root').execute();
      await trx.insertInto('vault_root').values({ source: best.source, proof }).execute();
    }
    return best.cipher;
  });
}

/** Throws when another process has since moved the database to another root. */
export async function assertRootUnchanged(db: Database, cipher: Cipher): Promise<void> {
  const recorded = await recordedRoot(db);
  if (recorded && opens(cipher, recorded.proof)) return;
  throw new PullwrightError(
    'decryption_failed',
    `The database has moved to another root key since this process started; restart it with the same ${recorded?.source ?? 'root key'} as the others.`,
  );
}

/** Undefined until an instance has been started. */
export const recordedRoot = (db: Database) => db.selectFrom('vault_root').selectAll().executeTakeFirst();

function opens(cipher: Cipher, proof: Buffer): boolean {
  try {
    cipher.open(PROOF_DOMAIN, '', proof);
    return true;
  } catch (error) {
    if (hasCode(error, 'decryption_failed')) return false;
    throw error;
  }
}

function availableRoots(environment: Environment): Root[] {
  const path = join(environment.dataDir, KEY_FILE);
  const generated = existsSync(path) ? readFileSync(path, 'utf8').trim() : undefined;
  return Object.entries({ ...environment.read(secretsVariables), [KEY_FILE]: generated }).flatMap(([source, key]) =>
    key ? [{ source, cipher: createCipher(key) }] : [],
  );
}

/** The key is on disk, whole, before the database comes to depend on it. */
function generateRoot(dataDir: string): Root {
  const key = randomBytes(32).toString('hex');
  const draft = join(dataDir, `${KEY_FILE}.${randomBytes(6).toString('hex')}`);
  mkdirSync(dataDir, { recursive: true, mode: 0o700 });
  writeFileSync(draft, `${key}\n`, { mode: 0o600, flag: 'wx', flush: true });
  renameSync(draft, join(dataDir, KEY_FILE));
  const folder = openSync(dataDir, 'r');
  fsyncSync(folder);
  closeSync(folder);
  return { source: KEY_FILE, cipher: createCipher(key) };
}

/** One value at a time, since each may be a large bundle. */
async function reEncrypt(trx: Database, from: Cipher, to: Cipher): Promise<void> {
  for (const row of await trx.selectFrom('vault').select(['domain', 'key']).execute()) {
    const { sealed } = await trx
      .selectFrom('vault')
      .select('sealed')
      .where((where) => where.and(row))
      .executeTakeFirstOrThrow();
    try {
      await trx
        .updateTable('vault')
        .set({ sealed: to.seal(row.domain, row.key, from.open(row.domain, row.key, sealed)) })
        .where((where) => where.and(row))
        .execute();
    } catch (error) {
      // A damaged value is unreadable under any root, and must not hold the others back.
      if (!hasCode(error, 'decryption_failed')) throw error;
    }
  }
}

function rootUnavailable(source: string, roots: Root[], dataDir: string): PullwrightError {
  const changed = roots.some((root) => root.source === source);
  const [place, problem, remedy] =
    source === KEY_FILE
      ? [join(dataDir, KEY_FILE), 'is missing', 'restore that file from a backup or from the machine that made it']
      : [source, 'is not set', 'set it to the value that it had'];
  return new PullwrightError(
    'invalid_config',
    `The database's secrets are encrypted under the root key in ${place}, which ${changed ? 'has changed' : problem}; ${remedy} (docs/operating/secrets.md says how to replace a key).`,
  );
}
