import type { WorkItem } from '../../contract/index.js';
import type { Repos } from '../../domain/repositories/index.js';
import { isUnderWay, type Task } from '../../engine/tasks/index.js';
import { type ItemKind, type Reconciled, statusAfter, type WorkItems } from '../../engine/work-items/index.js';
import type { Database } from '../../platform/database/index.js';
import { type AnnounceParts, announce } from './announce.js';
import { withdrawalReason } from './withdrawal.js';

/** A deleted issue is in no listing, so only asking for it shows that it is gone. */
const RECHECK_MS = 6 * 60 * 60_000;

/** Nothing follows the end of their tasks by itself: a pull request that one opened is a work item of its own. */
export function issueKinds(parts: AnnounceParts & { repos: Repos; workItems: WorkItems }): ItemKind[] {
  const show = (trx: Database, task: Task) => announce(parts, trx, task);
  return [
    { name: 'issue', reconcile: (item) => reconcileIssue(parts, item), announce: show },
    { name: 'submission', reconcile: async () => ({}), announce: show },
  ];
}

/** What waits for a person is over once the issue no longer asks for it. Reopening the issue restarts nothing. */
async function reconcileIssue(
  { repos, workItems }: { repos: Repos; workItems: WorkItems },
  item: WorkItem,
): Promise<Reconciled> {
  if (item.reason === 'issue_closed' || item.reason === 'withdrawn')
    return { status: { state: 'closed', reason: item.reason } };
  const race = (await workItems.childrenOf(item.id)).findLast(({ kind }) => kind === 'race');
  const tasks = [...(race ? await workItems.tasksOf(race.id) : []), ...(await workItems.tasksOf(item.id))];
  const last = tasks.sort((one, other) => one.createdAt.localeCompare(other.createdAt)).at(-1);
  const repository = await repos.get(item.repositoryId);
  // Where the work has a pull request, that says how it ends.
  const hasPull = tasks.some(({ workId, pullRequest }) => pullRequest && workId === last?.workId);
  const waitsForPerson = last?.outcome && !hasPull && statusAfter(last.outcome).state === 'needs_person';
  if (!last || !waitsForPerson || tasks.some(isUnderWay) || !repository.watched) return {};
  const reason = withdrawalReason(last, (await repos.tracker(repository)?.issue(item.key)) ?? null, []);
  if (!reason) return { againAt: Date.now() + RECHECK_MS };
  return { status: { state: 'closed', reason: reason === 'cancelled_issue_closed' ? 'issue_closed' : 'withdrawn' } };
}
