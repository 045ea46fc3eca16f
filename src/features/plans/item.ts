import { isTransient, messageOf, PullwrightError, type WorkItem } from '../../contract/index.js';
import { maySuggestConnection } from '../../engine/holds/index.js';
import type { JobRun } from '../../engine/scheduler/index.js';
import { isUnderWay } from '../../engine/tasks/index.js';
import type { ItemKind, ItemStatus } from '../../engine/work-items/index.js';
import { inTransaction } from '../../platform/database/index.js';
import { advance } from './advance.js';
import { readAnswer } from './answer.js';
import type { Drafting } from './drafting.js';
import { issueRows, type PlanRow, planRow, updateWhile } from './rows.js';
import type { PlanParts } from './types.js';
import { plansVariables } from './variables.js';

/** A plan's own tasks draft it. Once it is approved, each of its issues is a work item under it. */
export function planKind(parts: PlanParts, drafting: Drafting): ItemKind {
  const { db, workItems, environment } = parts;
  const intervalMs = environment.read(plansVariables).PLAN_POLL_INTERVAL_MS;

  async function takeAnswer(item: WorkItem): Promise<void> {
    const task = (await workItems.tasksOf(item.id)).at(-1);
    if (!task || isUnderWay(task)) return;
    const read = task.answered ? readAnswer(task.summary ?? '', true) : null;
    await inTransaction(db, (trx) => drafting.finish(trx, task, read && 'answer' in read ? read.answer : null));
  }

  return {
    name: 'plan',
    async reconcile(item, run) {
      const before = await drafting.ofTask({ correlationId: item.key });
      if (before.status === 'drafting') await takeAnswer(item);
      const isApproved = ({ status }: PlanRow) => status === 'running' || status === 'paused';
      if (isApproved(before)) await advanceOrPause(parts, before, item, run);
      const plan = await planRow(db, before.id);
      return {
        status: await statusOfPlan(parts, plan),
        againAt: isApproved(plan) ? Date.now() + intervalMs : undefined,
      };
    },
    // At once, since the task is cancelled at its start unless the draft is its own.
    async announce(trx, task) {
      if (task.state === 'queued' && task.replacesTaskId) await drafting.continued(trx, task);
    },
  };
}

async function statusOfPlan({ db }: PlanParts, { id, status, error }: PlanRow): Promise<ItemStatus> {
  if (status === 'done') return { state: 'done', reason: null };
  if (status === 'cancelled') return { state: 'closed', reason: 'cancelled' };
  if (status === 'review') return { state: 'needs_person', reason: error ? 'failed' : 'approval' };
  if (status === 'paused') return { state: error ? 'needs_person' : 'waiting', reason: 'paused' };
  const states = new Set((await issueRows(db, id)).map(({ state }) => state));
  if (states.has('stuck')) return { state: 'needs_person', reason: 'stuck' };
  const awaitsMerge = states.has('review') && states.has('waiting') && !states.has('working');
  return awaitsMerge ? { state: 'needs_person', reason: 'merge' } : { state: 'working', reason: null };
}

/** A fault that will pass, or is a connection's, is tried again. Anything else would only repeat, so the plan pauses. */
async function advanceOrPause(parts: PlanParts, plan: PlanRow, item: WorkItem, { isHeld }: JobRun): Promise<void> {
  const { db, inbox, redactor, holds } = parts;
  const { id, correlation_id, title, repository_id } = plan;
  try {
    await advance(parts, plan, item.id, isHeld);
    if (plan.error) await updateWhile(db, id, ['running', 'done'], { error: null });
  } catch (cause) {
    const error = redactor.redact(messageOf(cause));
    const isHeldUp = maySuggestConnection(cause) && (await holds.examine(repository_id)) !== 'works';
    if (isHeldUp || isTransient(cause) || !(cause instanceof PullwrightError)) {
      await updateWhile(db, id, ['running', 'paused'], { error });
      throw cause;
    }
    await inTransaction(db, async (trx) => {
      if (!(await updateWhile(trx, id, ['running'], { error, status: 'paused' }))) return;
      await inbox.add(trx, {
        key: `plan:${correlation_id}:paused:${Date.now()}`,
        severity: 'error',
        title: `Plan paused: ${title}`,
        body: `${error} Then run \`pullwright plan resume ${id}\`.`,
        repositoryId: repository_id,
        path: `/plans/${id}`,
      });
    });
  }
}
