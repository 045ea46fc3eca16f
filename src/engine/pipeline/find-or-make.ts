import { setTimeout as sleep } from 'node:timers/promises';
import { periodically } from '../../platform/async/index.js';
import { holdLease, releaseLease } from '../../platform/database/index.js';
import type { Claim } from './execution.js';

const LEASE_MS = 30_000;
const POLL_MS = 500;

/** Of several tasks that need the same result, one makes and stores it, and the others wait until they find it. */
export async function findOrMake<Result>(
  { parts: { db, logger }, lease }: Pick<Claim, 'parts' | 'lease'>,
  name: string,
  signal: AbortSignal,
  { find, make }: { find(): Promise<Result | null>; make(): Promise<Result> },
): Promise<Result> {
  const hold = () => holdLease(db, name, lease.task.id, LEASE_MS);
  for (;;) {
    const known = await find();
    if (known) return known;
    if (await hold()) break;
    await sleep(POLL_MS, undefined, { signal });
  }
  const renewal = periodically(`Renewing the lease ${name}`, LEASE_MS / 3, logger, async () => void (await hold()));
  try {
    // Its last holder may have finished between the look and the lease.
    return (await find()) ?? (await make());
  } finally {
    await renewal.stop();
    await releaseLease(db, name, lease.task.id);
  }
}
