import { createHash, randomBytes, randomUUID } from 'node:crypto';
import type { Selectable } from 'kysely';
import { type Database, inTransaction, type Tables } from '../../platform/database/index.js';
import { bindToSources } from './sources.js';

export type Credential = Selectable<Tables['credentials']>;
type Kind = Credential['kind'];

export const DAY_MS = 86_400_000;

export const randomSecret = () => randomBytes(32).toString('base64url');

/** A secret is 256 random bits, so a slow hash would add nothing. */
const hashOf = (secret: string) => createHash('sha256').update(secret).digest('hex');

export const isoTime = (time: number) => new Date(time).toISOString();

interface NewCredential {
  kind: Kind;
  memberId: string;
  issuerId?: string;
  name?: string;
  terms?: object;
  lifetimeMs?: number;
  /** It expires no later than these, and is revoked with any of them. */
  sources?: string[];
}

export function issue(db: Database, wanted: NewCredential): Promise<Credential & { secret: string }> {
  return inTransaction(db, async (trx) => {
    const [id, secret, now] = [randomUUID(), `pw_${randomSecret()}`, Date.now()];
    await forgetEnded(trx, now);
    const expiries = await bindToSources(trx, id, wanted.sources ?? []);
    if (wanted.lifetimeMs) expiries.push(now + wanted.lifetimeMs);
    const row = {
      id,
      hash: hashOf(secret),
      kind: wanted.kind,
      member_id: wanted.memberId,
      issuer_id: wanted.issuerId ?? null,
      name: wanted.name ?? '',
      terms: JSON.stringify(wanted.terms ?? {}),
      created_at: now,
      expires_at: expiries.length > 0 ? Math.min(...expiries) : null,
      last_used_at: null,
    };
    await trx.insertInto('credentials').values(row).execute();
    return { ...row, secret };
  });
}

async function forgetEnded(trx: Database, now: number): Promise<void> {
  await trx.deleteFrom('credentials').where('expires_at', '<=', now).execute();
  const existing = trx.selectFrom('credentials').select('id');
  await trx.deleteFrom('credential_sources').where('credential_id', 'not in', existing).execute();
}

export function unexpired(db: Database, kind: Kind) {
  return db
    .selectFrom('credentials')
    .selectAll()
    .where('kind', '=', kind)
    .where((row) => row.or([row('expires_at', 'is', null), row('expires_at', '>', Date.now())]))
    .orderBy('created_at');
}

export function find(db: Database, kind: Kind, secret: string): Promise<Credential | undefined> {
  return unexpired(db, kind).where('hash', '=', hashOf(secret)).executeTakeFirst();
}

/** Of two who spend the same secret at once, one gets it. */
export function spend(db: Database, kinds: Kind[], secret: string): Promise<Credential | undefined> {
  return db
    .deleteFrom('credentials')
    .where('hash', '=', hashOf(secret))
    .where('kind', 'in', kinds)
    .where('expires_at', '>', Date.now())
    .returningAll()
    .executeTakeFirst();
}
