import { createHash, randomUUID } from 'node:crypto';
import { createWriteStream } from 'node:fs';
import { lstat, rename, rm } from 'node:fs/promises';
import type { Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import { PullwrightError } from '../../contract/index.js';
import { instanceId } from '../../domain/extensions/index.js';
import type { Environment } from '../../platform/config/index.js';
import type { Database } from '../../platform/database/index.js';
import { openVault, recordedRoot, type Vault } from '../../platform/secrets/index.js';
import { exportedTables } from './contents.js';
import { FORMAT, type Header, type Line } from './format.js';
import { migrationsOf, noInstance, requireInstance, withDatabase } from './store.js';
import { readCounters, streamRows } from './tables.js';
import { savedWork, secretsLeftOut, tasksWithWorkLeftOut } from './vault-values.js';

const CHUNK_LENGTH = 256 * 1024;

export interface BackupSummary extends Pick<Header, 'instanceId' | 'exportedAt'> {
  tasks: number;
  /** What must be given again after a restore, in words. */
  leftOut: string[];
}

export interface ExportSummary extends BackupSummary {
  /** The ids of tasks whose unpublished files are not in the export. */
  workLeftOut: string[];
}

/** Writes one snapshot, and holds no writer up meanwhile. */
export async function exportToStream(environment: Environment, open: () => Writable): Promise<ExportSummary> {
  requireInstance(environment);
  return withDatabase(environment, async (db) => {
    if (!(await recordedRoot(db))) throw noInstance(environment);
    const vault = await openVault({ db, environment });
    const snapshot = db.transaction().setAccessMode('read only');
    return snapshot.execute((trx) => write(trx, vault, open));
  });
}

/** The file appears whole or not at all. */
export async function exportToFile(environment: Environment, path: string, { overwrite = false } = {}) {
  const present = await lstat(path).catch(() => null);
  // The rename would put a file in the place of a link, a pipe or /dev/null itself.
  if (present && !present.isFile()) {
    throw new PullwrightError('invalid_input', `${path} is not a plain file; name one, or - for standard output.`);
  }
  if (present && !overwrite) {
    throw new PullwrightError('conflict', `${path} exists; name a new file, or add --overwrite.`);
  }
  const draft = `${path}.${randomUUID()}.part`;
  try {
    const open = () => createWriteStream(draft, { mode: 0o600, flags: 'wx', flush: true });
    const summary = await exportToStream(environment, open);
    await rename(draft, path);
    return summary;
  } catch (error) {
    await rm(draft, { force: true }).catch(() => {});
    if (!(error instanceof Error && 'syscall' in error)) throw error;
    throw new PullwrightError('invalid_input', `${path} cannot be written (${error.message}); choose another place.`);
  }
}

async function write(trx: Database, vault: Vault, open: () => Writable): Promise<ExportSummary> {
  const identity = { instanceId: await instanceId(trx), exportedAt: new Date().toISOString() };
  const schema = { migrations: await migrationsOf(trx), counters: await readCounters(trx) };
  const header: Header = { format: FORMAT, ...identity, ...schema };
  const leftOut = await secretsLeftOut(trx);
  let tasks = 0;

  async function* text() {
    let chunk = `${JSON.stringify(header)}\n`;
    const hash = createHash('sha256');
    for await (const line of contents(trx, vault)) {
      if (line.is === 'row' && line.table === 'tasks') tasks++;
      chunk += `${JSON.stringify(line)}\n`;
      if (chunk.length < CHUNK_LENGTH) continue;
      hash.update(chunk);
      yield chunk;
      chunk = '';
    }
    const end: Line = { is: 'end', sha256: hash.update(chunk).digest('hex'), leftOut };
    yield `${chunk}${JSON.stringify(end)}\n`;
  }

  await pipeline(text, createGzip(), open());
  return { ...identity, tasks, leftOut, workLeftOut: await tasksWithWorkLeftOut(trx) };
}

async function* contents(trx: Database, vault: Vault): AsyncGenerator<Line> {
  for (const table of exportedTables) {
    for await (const row of streamRows(trx, table)) yield { is: 'row', table, row };
  }
  yield* savedWork(trx, vault);
}
