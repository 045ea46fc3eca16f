import type { Repository } from '../../model/index.js';
import { eachOf } from '../each-of.js';
import type { IntakeParts } from '../parts.js';
import { settledFingerprints } from '../seen.js';
import { PullsLook } from './look.js';

/** When nothing has changed, every request that this makes is one that GitHub answers with "not modified". */
export async function pollPulls(parts: IntakeParts, repository: Repository, signal?: AbortSignal): Promise<void> {
  const look = new PullsLook(parts, repository);
  const settled = await settledFingerprints(parts.db, repository.id);
  const candidates = await look.candidates();
  await eachOf(
    candidates.map(
      ([number, listed]) =>
        () =>
          look.at(number, listed, settled.get(number)),
    ),
    signal,
  );
}
