import { createHash } from 'node:crypto';
import { promisify } from 'node:util';
import { gunzip, gzip } from 'node:zlib';
import type { Database } from '../../platform/database/index.js';
import type { Observation } from './observation.js';

const DAY_MS = 86_400_000;
/** Unpinned dependencies and the calendar change a result without any commit. */
const MAX_OBSERVATION_AGE_MS = 7 * DAY_MS;
const MAX_FLAKY_AGE_MS = 90 * DAY_MS;
const MAX_FLAKY_PER_RUN = 200;

export const digest = (value: unknown) => createHash('sha256').update(JSON.stringify(value)).digest('hex');

export async function findObservation(db: Database, key: string): Promise<Observation | null> {
  const row = await db
    .selectFrom('check_observations')
    .select('observation')
    .where('key', '=', key)
    .where('created_at', '>', Date.now() - MAX_OBSERVATION_AGE_MS)
    .executeTakeFirst();
  return row ? JSON.parse(String(await promisify(gunzip)(row.observation))) : null;
}

export async function keepObservation(db: Database, key: string, observation: Observation): Promise<void> {
  const row = { observation: await promisify(gzip)(JSON.stringify(observation)), created_at: Date.now() };
  await db
    .insertInto('check_observations')
    .values({ key, ...row })
    .onConflict((conflict) => conflict.column('key').doUpdateSet(row))
    .execute();
}

export async function noteFlaky(db: Database, repositoryId: string, keys: string[]): Promise<void> {
  const seen_at = Date.now();
  const rows = [...new Set(keys)]
    .slice(0, MAX_FLAKY_PER_RUN)
    .map((key) => ({ key: digest([repositoryId, key]), seen_at }));
  if (rows.length === 0) return;
  await db
    .insertInto('flaky_tests')
    .values(rows)
    .onConflict((conflict) => conflict.column('key').doUpdateSet({ seen_at }))
    .execute();
}

/** Those of the keys that `noteFlaky` was given. */
export async function knownFlaky(db: Database, repositoryId: string, keys: string[]): Promise<Set<string>> {
  const byDigest = new Map(keys.slice(0, MAX_FLAKY_PER_RUN).map((key) => [digest([repositoryId, key]), key]));
  if (byDigest.size === 0) return new Set();
  const rows = await db
    .selectFrom('flaky_tests')
    .select('key')
    .where('key', 'in', [...byDigest.keys()])
    .execute();
  return new Set(rows.flatMap(({ key }) => byDigest.get(key) ?? []));
}

export async function pruneObservations(db: Database): Promise<void> {
  await db
    .deleteFrom('check_observations')
    .where('created_at', '<', Date.now() - MAX_OBSERVATION_AGE_MS)
    .execute();
  await db
    .deleteFrom('flaky_tests')
    .where('seen_at', '<', Date.now() - MAX_FLAKY_AGE_MS)
    .execute();
}
