import { createHash, randomBytes, randomUUID } from 'node:crypto';
import type { Selectable } from 'kysely';
import type { Database, Tables } from '../store/index.js';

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
}

export async function issue(db: Database, wanted: NewCredential): Promise<Credential & { secret: string }> {
  const secret = `pw_${randomSecret()}`;
  const now = Date.now();
  const row = {
    id: randomUUID(),
    hash: hashOf(secret),
    kind: wanted.kind,
    member_id: wanted.memberId,
    issuer_id: wanted.issuerId ?? null,
    name: wanted.name ?? '',
    terms: JSON.stringify(wanted.terms ?? {}),
    created_at: now,
    expires_at: wanted.lifetimeMs ? now + wanted.lifetimeMs : null,
    last_used_at: null,
  };
  await db.deleteFrom('credentials').where('expires_at', '<=', now).execute();
  await db.insertInto('credentials').values(row).execute();
  return { ...row, secret };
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
