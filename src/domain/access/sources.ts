import { PullwrightError } from '../../contract/index.js';
import type { Database } from '../../platform/database/index.js';

/** Who makes a credential, and the ids of the API tokens and administrators that their own access ends with. */
export interface Issuer {
  memberId: string;
  sources?: string[];
}

export async function sourcesOf(db: Database, credentialId: string): Promise<string[]> {
  const rows = await db
    .selectFrom('credential_sources')
    .selectAll()
    .where('credential_id', '=', credentialId)
    .execute();
  return rows.map((row) => row.source_id);
}

/** Ties a new credential to its sources, and gives the times at which they expire. */
export async function bindToSources(trx: Database, credentialId: string, given: string[]): Promise<number[]> {
  const sources = [...new Set(given)];
  if (sources.length === 0) return [];
  const tokens = await trx.selectFrom('credentials').select('expires_at').where('id', 'in', sources).execute();
  const administrators = await trx
    .selectFrom('instance_members')
    .select('id')
    .where('id', 'in', sources)
    .where('role', '=', 'administrator')
    .execute();
  // A request that was admitted just before a revocation must not leave a credential behind it.
  if (tokens.length + administrators.length < sources.length) {
    throw new PullwrightError('unauthenticated', 'The token or link behind this request was revoked; sign in again.');
  }
  const rows = sources.map((source_id) => ({ credential_id: credentialId, source_id }));
  await trx.insertInto('credential_sources').values(rows).execute();
  return tokens.flatMap(({ expires_at }) => expires_at ?? []);
}

/** Each credential lists all its ancestors, so one statement reaches every generation. */
export async function revokeDerived(trx: Database, sourceId: string): Promise<void> {
  const derived = trx.selectFrom('credential_sources').select('credential_id').where('source_id', '=', sourceId);
  await trx.deleteFrom('credentials').where('id', 'in', derived).execute();
}
