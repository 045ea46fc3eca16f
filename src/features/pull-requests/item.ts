import { isTerminal, outcomeOfChange, type WorkItem } from '../../contract/index.js';
import type { Scheduler } from '../../engine/scheduler/index.js';
import { continuingRetries, openedPull, type Task, type TaskListener, tasksOfPull } from '../../engine/tasks/index.js';
import { type ItemKind, type Reconciled, statusAfter, type WorkItems } from '../../engine/work-items/index.js';
import type { Environment } from '../../platform/config/index.js';
import { announce } from './announce.js';
import { scheduleArtifacts } from './artifacts/posting.js';
import { scheduleAutoMerge } from './auto-merge/auto-merge.js';
import { revertOf, subjectOf } from './input.js';
import type { PullJobParts } from './parts.js';
import { wasAbandoned } from './place.js';
import { recordOpening, recordState } from './record.js';
import { continueLoops } from './ultrafix.js';
import { wholeChange } from './verdict.js';

/** A pull request that we tend, or in a local repository a branch. Its tasks are the work after it was opened. */
export function pullRequestKind(parts: PullJobParts): ItemKind {
  return {
    name: 'pull_request',
    reconcile: (item) => reconcile(parts, item),
    announce: (trx, task) => announce(parts, trx, task),
  };
}

async function reconcile({ db, repos, tasks, workItems }: PullJobParts, item: WorkItem): Promise<Reconciled> {
  const number = pullNumberOf(item);
  const repository = await repos.get(item.repositoryId);
  if (number === null) return revertedStatus(await branchHistory(workItems, item));
  if (!repository.watched) return {};
  // Listed first: a task made after the forge was read must not be judged by that older reading.
  const history = await tasksOfPull(tasks, repository.id, number);
  const retries = await continuingRetries(tasks, history);
  const pull = (await repos.forge(repository).pullRequests?.get(number)) ?? null;
  await recordState(db, { repository_id: repository.id, number }, pull, history);
  if (pull?.state === 'merged') return { status: { state: 'merged', reason: null } };
  if (wasAbandoned(pull)) {
    const unwanted = [...history, ...retries];
    for (const { id } of unwanted.filter(({ state }) => !isTerminal(state)))
      await tasks.cancel(id, 'cancelled_pr_closed');
    return { status: { state: 'closed', reason: 'pull_request_closed' } };
  }

  const own = await workItems.tasksOf(item.id);
  await continueLoops(tasks, db, own);
  const last = own.at(-1)?.outcome;
  if (last === 'failed' || last === 'needs_input') return { status: statusAfter(last) };
  const reverted = revertedStatus(history);
  if (reverted.status) return reverted;
  const change = wholeChange(history);
  return { status: statusAfter(change ? outcomeOfChange(change) : 'done') };
}

async function branchHistory(workItems: WorkItems, { id, parentId }: WorkItem): Promise<Task[]> {
  const own = await workItems.tasksOf(id);
  const branch = own[0] && subjectOf(own[0])?.branch;
  return [...(parentId ? await workItems.tasksOf(parentId) : []).filter((task) => task.branch === branch), ...own];
}

/** Work whose every change was undone delivers nothing, whatever the checks say. */
function revertedStatus(history: Task[]): Reconciled {
  const changes = history.filter(
    (task) => task.commit && !['processSystemTask', 'processMergeConflict'].includes(task.jobType),
  );
  const isReverted = changes.length > 0 && changes.every((task) => revertOf(history, task));
  return isReverted && history.at(-1)?.state === 'completed' ? { status: { state: 'done', reason: 'reverted' } } : {};
}

export const pullNumberOf = ({ key }: WorkItem) => (/^\d+$/.test(key) ? Number(key) : null);

/** For the tasks of any item: one that opens a pull request makes its work item, and any end there calls auto-merge. */
export function followPullRequests(parts: { workItems: WorkItems; scheduler: Scheduler; environment: Environment }) {
  const listener: TaskListener = async (trx, task) => {
    const { repositoryId, title, workItemId: parentId } = task;
    const number = task.targetPullNumber ?? task.pullRequest?.number;
    if (number === undefined) return;
    if (openedPull(task)) {
      await recordOpening(trx, task, number);
      const id = await parts.workItems.ensure(trx, {
        kind: 'pull_request',
        key: String(number),
        repositoryId,
        title,
        parentId,
      });
      await parts.workItems.requestReconcile(trx, id);
    }
    if (!isTerminal(task.state)) return;
    await scheduleAutoMerge(parts, trx, { repositoryId, number, pushedAt: Date.now() });
    if (task.pullRequest && task.state === 'completed') await scheduleArtifacts(parts.scheduler, trx, task);
  };
  return listener;
}
