import { createHash, randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { StaleRevision } from '../../contract/index.js';
import { type Database, holdLease, releaseLease } from '../../platform/database/index.js';

const EDIT_LEASE = 'edit';
const LEASE_MS = 30_000;
const POLL_MS = 20;

/** A digest of what can be edited, so that every way of changing it also changes its revision. */
export const revisionOf = (state: unknown) =>
  createHash('sha256').update(JSON.stringify(state)).digest('hex').slice(0, 16);

export function requireSeen(noun: string, seen: string | undefined, present: { revision: string } | undefined): void {
  if (seen === undefined || seen === present?.revision) return;
  throw new StaleRevision(`${noun} was changed since you read it, so nothing was saved; read it again.`);
}

/** One edit at a time in the whole instance, so that none comes between another's check and its write. */
export async function inTurn<Result>(db: Database, edit: () => Promise<Result>): Promise<Result> {
  const holder = randomUUID();
  while (!(await holdLease(db, EDIT_LEASE, holder, LEASE_MS))) await sleep(POLL_MS);
  try {
    return await edit();
  } finally {
    await releaseLease(db, EDIT_LEASE, holder);
  }
}
