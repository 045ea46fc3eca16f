import { z } from 'zod';
import { hasCode, PullwrightError, trialProblem } from '../../contract/index.js';
import { mendedProposal, mendingRequest, trialsOfTask } from '../../engine/detect/index.js';
import type { JobType } from '../../engine/pipeline/index.js';
import type { NewTask } from '../../engine/tasks/index.js';
import type { Database } from '../../platform/database/index.js';

const inputSchema = z.object({ replacesWorkflow: z.boolean() });

/** With `replacesWorkflow`, as if the base had no workflow file. With an agent, that one mends a proposal that fails. */
export function trialTask({
  replacesWorkflow,
  ...task
}: z.infer<typeof inputSchema> & Omit<NewTask, 'jobType' | 'title' | 'input'>): NewTask {
  return { ...task, jobType: 'processChecksTrial', title: 'Try the setup and checks', input: { replacesWorkflow } };
}

/** Tries a repository's worked-out setup and checks on its base. It changes nothing. */
export function trialJob(db: Database): JobType {
  return {
    name: 'processChecksTrial',
    replaceable: true,
    withdrawal: async () => null,
    async assign({ task, mirror }) {
      const baseBranch = task.baseBranch ?? (await mirror.defaultBranch());
      async function firstTrial() {
        const [trial] = await trialsOfTask(db, task.id);
        if (trial) return trial;
        throw new PullwrightError('not_found', "The trial's result is no longer stored; start another.");
      }
      return {
        baseBranch,
        target: { kind: 'read_only', branch: baseBranch },
        ignoresWorkflowFile: inputSchema.parse(task.input).replacesWorkflow,
        async arrange({ tryChecks }) {
          const trial = await tryChecks();
          return { needsAgent: task.agent !== null && trialProblem(trial) !== null };
        },
        topic: 'install, build, lint and test commands',
        request: async () => mendingRequest(await firstTrial()),
        answerProblem,
        commitMessage: ({ title }) => title,
        async deliver({ summary }, { tryChecks }) {
          if (summary && !answerProblem(summary))
            await tryChecks(mendedProposal(summary, (await firstTrial()).proposal));
          return {};
        },
      };
    },
    async announce() {},
  };
}

function answerProblem(answer: string): string | null {
  try {
    mendedProposal(answer, { format: [], leftOut: [] });
    return null;
  } catch (error) {
    if (hasCode(error, 'invalid_input')) return error.message;
    throw error;
  }
}
