import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { PullwrightError, trialProblem } from '../../contract/index.js';
import { mendedProposal, mendingRequest, trialsOfTask } from '../../engine/detect/index.js';
import { defineJob, type JobType, question } from '../../engine/pipeline/index.js';
import type { NewTask } from '../../engine/tasks/index.js';
import type { ItemKind } from '../../engine/work-items/index.js';
import type { Database } from '../../platform/database/index.js';

export const TRIAL_JOB = 'processChecksTrial';

const inputSchema = z.object({ replacesWorkflow: z.boolean() });

/** Nothing follows a trial: its result is stored by its task. */
export const checksTrialKind: ItemKind = { name: 'checks_trial', reconcile: async () => ({}) };

/** With `replacesWorkflow`, as if the base had no workflow file. With an agent, that one mends a proposal that fails. */
export function trialTask({
  replacesWorkflow,
  ...task
}: z.infer<typeof inputSchema> & Omit<NewTask, 'jobType' | 'item' | 'title' | 'input'>): NewTask {
  const correlationId = randomUUID();
  const item = { kind: 'checks_trial', key: correlationId } as const;
  const title = 'Try the setup and checks';
  return { ...task, jobType: TRIAL_JOB, item, correlationId, title, input: { replacesWorkflow } };
}

/** Tries a repository's worked-out setup and checks on its base. It changes nothing. */
export function trialJob(db: Database): JobType {
  return defineJob({
    name: TRIAL_JOB,
    input: inputSchema,
    recovery: 'replace',
    async assign({ task }, { replacesWorkflow }) {
      async function firstTrial() {
        const [trial] = await trialsOfTask(db, task.id);
        if (trial) return trial;
        throw new PullwrightError('not_found', "The trial's result is no longer stored; start another.");
      }
      return question({
        ignoresWorkflowFile: replacesWorkflow,
        async arrange({ tryChecks }) {
          const trial = await tryChecks();
          return { needsAgent: task.agent !== null && trialProblem(trial) !== null };
        },
        topic: 'install, build, lint and test commands',
        request: async () => mendingRequest(await firstTrial()),
        read: (text) => mendedProposal(text, { format: [], leftOut: [] }),
        async deliver(mended, { summary }, { tryChecks }) {
          if (mended && summary) await tryChecks(mendedProposal(summary, (await firstTrial()).proposal));
          return {};
        },
      });
    },
  });
}
