import { z } from 'zod';
import { defineJob, type JobType, question, unusableAnswer } from '../../engine/pipeline/index.js';
import { readAnswer } from './answer.js';
import type { Plans } from './plans.js';
import { plannerPrompt } from './prompt.js';

/** Drafts or refines a plan. Its work item makes the answer the draft. */
export function planJob(plans: Plans): JobType {
  const { drafting } = plans;
  return defineJob({
    name: 'processPlan',
    input: z.object({ request: z.string() }),
    recovery: 'replace',

    async withdrawal({ task }) {
      const { status, task_id } = await drafting.ofTask(task);
      return status === 'drafting' && task_id === task.id ? null : 'cancelled_by_user';
    },

    async assign({ task }) {
      const plan = await plans.detail((await drafting.ofTask(task)).id);
      return question({
        request: async () => plannerPrompt(plan),
        topic: plan.description,
        read(text) {
          const read = readAnswer(text, plan.issues.length > 0);
          if ('problem' in read) throw unusableAnswer(read.problem);
          return read.answer;
        },
      });
    },
  });
}
