import type { WebhookHint } from '../../adapters/forges/index.js';
import { messageOf, type Repository } from '../../contract/index.js';
import type { Holds } from '../../engine/holds/index.js';
import { eachOf } from '../../engine/intake/index.js';
import { keyWithin, splitKey, type Topic } from '../../engine/scheduler/index.js';
import { compareIssue, type IssueIntakeParts, pollIssues } from '../../features/issues/index.js';
import { type PullIntakeParts, PullsComparison, pollPulls } from '../../features/pull-requests/index.js';

export type AllIntakeParts = IssueIntakeParts & PullIntakeParts;

export const POLL_TOPIC = 'poll';
const ISSUE_TOPIC = 'issue-delivery';
const PULL_TOPIC = 'pull-delivery';
/** In place of a number, for a push or a check: either may concern any pull request. */
const ALL_PULLS = 'all';
/** About a quarter of an hour of tries. After that the poll finds whatever the delivery was about. */
const MAX_DELIVERY_FAILURES = 10;

/** Deliveries about one issue or pull request share a job, which stays until it has succeeded. */
export function scheduleDelivery(
  { db, scheduler }: PullIntakeParts,
  repositoryId: string,
  about: WebhookHint['about'],
) {
  return about && 'issueKey' in about
    ? scheduler.schedule(db, ISSUE_TOPIC, keyWithin(repositoryId, about.issueKey))
    : scheduler.schedule(db, PULL_TOPIC, keyWithin(repositoryId, about?.pullNumber ?? ALL_PULLS));
}

export function pollRepository(parts: AllIntakeParts, repository: Repository, signal?: AbortSignal): Promise<void> {
  return eachOf([() => pollIssues(parts, repository, signal), () => pollPulls(parts, repository, signal)], signal);
}

export function intakeTopics(
  parts: AllIntakeParts & { holds: Holds },
  intervalMs: number,
  intervalOf: (repository: Repository) => number = () => intervalMs,
): Topic[] {
  const { repos, holds } = parts;

  const deliveries = (name: string, compare: (repository: Repository, name: string) => Promise<void>): Topic => ({
    name,
    // GitHub asks that requests are not made side by side.
    concurrency: 2,
    maxFailures: MAX_DELIVERY_FAILURES,
    run(key) {
      const { repositoryId, name } = splitKey(key);
      return holds.unlessHeld(repositoryId, async () => {
        await compare(await repos.get(repositoryId), name);
        return null;
      });
    },
  });

  const polls: Topic = {
    name: POLL_TOPIC,
    concurrency: 32,
    backoff: { firstMs: intervalMs, maxMs: intervalMs },
    recurringKeys: async () => (await repos.list()).map(({ id }) => id),
    run: (id, { signal }) =>
      holds.unlessHeld(id, async () => {
        const repository = await repos.get(id);
        const next = Date.now() + intervalOf(repository);
        if (!repository.watched) return null;
        await pollRepository(parts, repository, signal);
        return next;
      }),
    notice: async (repositoryId, error) => ({
      // The date keeps restarts, and a forge that comes and goes, from repeating the notice.
      key: `polling:${repositoryId}:${new Date().toISOString().slice(0, 10)}`,
      severity: 'error',
      title: `Polling ${(await repos.get(repositoryId)).name} keeps failing`,
      body: `Its labelled issues may not start until this is fixed. ${messageOf(error)}`,
      repositoryId,
    }),
  };

  return [
    deliveries(ISSUE_TOPIC, async (repository, key) => {
      const pullNumber = (await compareIssue(parts, repository, key))?.pullNumber;
      if (pullNumber) await scheduleDelivery(parts, repository.id, { pullNumber });
    }),
    deliveries(PULL_TOPIC, (repository, name) =>
      name === ALL_PULLS ? pollPulls(parts, repository) : new PullsComparison(parts, repository).at(Number(name)),
    ),
    polls,
  ];
}
