import { isTerminal } from '../../contract/index.js';
import type { JobType } from '../../engine/pipeline/index.js';
import { readAnswer } from './answer.js';
import type { Plans } from './plans.js';
import { plannerPrompt } from './prompt.js';

/** Drafts or refines a plan. The answer becomes the draft in the transaction that ends the task. */
export function planJob({ plans }: { plans: Plans }): JobType {
  const { drafting } = plans;
  return {
    name: 'processPlan',
    replaceable: true,

    async withdrawal({ task }) {
      const { status, task_id } = await drafting.ofTask(task);
      return status === 'drafting' && task_id === task.id ? null : 'cancelled_by_user';
    },

    async assign({ task, mirror }) {
      const plan = await plans.detail((await drafting.ofTask(task)).id);
      const baseBranch = task.baseBranch ?? (await mirror.defaultBranch());
      return {
        baseBranch,
        target: { kind: 'read_only', branch: baseBranch },
        request: async () => plannerPrompt(plan),
        topic: plan.description,
        answerProblem(text) {
          const read = readAnswer(text, plan.issues.length > 0);
          return 'problem' in read ? read.problem : null;
        },
        commitMessage: ({ title }) => title,
        deliver: async () => ({}),
      };
    },

    async announce(trx, task) {
      if (task.state === 'queued' && task.replacesTaskId) await drafting.continued(trx, task);
      if (!isTerminal(task.state) || task.pendingReplacement || task.replacedByTaskId) return;
      const read = task.answered ? readAnswer(task.summary ?? '', true) : null;
      await drafting.finish(trx, task, read && 'answer' in read ? read.answer : null);
    },
  };
}
