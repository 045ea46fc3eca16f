import { hasCode, type Repository } from '../../../contract/index.js';
import { eachOf, settledFingerprints } from '../../../engine/intake/index.js';
import { onPull } from '../../../engine/outbox/index.js';
import { pullNumberOf } from '../item.js';
import { PullsComparison } from './compare.js';
import type { PullIntakeParts } from './watched.js';

/** After an upgrade many may have been closed unseen, and each costs a request. */
const MAX_CLOSED_PER_POLL = 50;

/** When nothing has changed, every request that this makes is one that GitHub answers with "not modified". */
export async function pollPulls(parts: PullIntakeParts, repository: Repository, signal?: AbortSignal): Promise<void> {
  const { db, repos, workItems } = parts;
  const settled = await settledFingerprints(db, repository.id);
  // Listed first, so that one which is opened meanwhile is not taken for closed.
  const tended = await workItems.open(repository.id, 'pull_request');
  // Gitea answers so for an empty repository, and where pull requests are switched off.
  const listing = repos.forge(repository).pullRequests?.listOpen();
  const open = await listing?.catch((error) => (hasCode(error, 'forge_not_found') ? [] : Promise.reject(error)));
  if (!open) return;

  const listed = new Set(open.map(({ number }) => String(number)));
  const gone = tended.filter((item) => pullNumberOf(item) !== null && !listed.has(item.key));
  gone.sort((one, other) => other.updatedAt.localeCompare(one.updatedAt));
  for (const { id } of gone.slice(0, MAX_CLOSED_PER_POLL)) await workItems.requestReconcile(db, id);

  const comparison = new PullsComparison(parts, repository);
  await eachOf(
    open.map((pull) => () => comparison.at(pull.number, pull, settled.get(onPull(pull.number)))),
    signal,
  );
}
