import type { Repository } from '../../../contract/index.js';
import { eachOf, settledFingerprints } from '../../../engine/intake/index.js';
import type { IntakeParts } from '../../issues/index.js';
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
