import { isReached, isTerminal } from '../../contract/index.js';
import { type Outbox, onPull } from '../../engine/outbox/index.js';
import type { Tasks } from '../../engine/tasks/index.js';
import { type ItemKind, statusAfter, type WorkItems } from '../../engine/work-items/index.js';
import type { Goals } from './goals.js';
import { endingComment } from './texts.js';

/** The task may have begun to wait just after it was woken. */
const OVERDUE_RECHECK_MS = 5000;

export function goalKind({
  goals,
  tasks,
  outbox,
  workItems,
}: {
  goals: Goals;
  tasks: Tasks;
  outbox: Outbox;
  workItems: WorkItems;
}): ItemKind {
  return {
    name: 'goal',

    /** Ends a wait that would outlast the deadline, so that the goal stops on time. */
    async reconcile({ id, key }) {
      const { task, deadline, status } = await goals.ofTask({ correlationId: key });
      const pull = (await workItems.childrenOf(id)).at(-1);
      if (pull?.state === 'merged' || pull?.state === 'closed')
        return { status: { state: pull.state, reason: pull.reason } };
      if (isTerminal(task.state)) return isReached(status) ? {} : { status: statusAfter(task.outcome ?? 'failed') };
      const own = status === 'paused' ? { status: { state: 'waiting', reason: 'paused' } as const } : {};
      if (deadline === null) return own;
      if (Date.parse(deadline) > Date.now()) return { ...own, againAt: Date.parse(deadline) };
      await tasks.wake(task.id);
      return { ...own, againAt: Date.now() + OVERDUE_RECHECK_MS };
    },

    async announce(trx, task) {
      if (!isTerminal(task.state)) return;
      const goal = await goals.ofTask(task, trx);
      // A cancelled task can still report a push, after the goal was resumed.
      if (goal.task.id !== task.id) return;
      await goals.ended(trx, goal);
      if (!goal.pullRequest || isReached(goal.status)) return;
      await outbox.add(trx, {
        repositoryId: task.repositoryId,
        subject: onPull(goal.pullRequest.number),
        taskId: task.id,
        write: { kind: 'comment', marker: `goal-end-${task.id}`, body: endingComment(goal.status, task) },
      });
    },
  };
}
