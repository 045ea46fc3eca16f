import type { Extensions } from '../../domain/extensions/index.js';
import type { JobType } from '../../engine/pipeline/index.js';
import type { Automations } from './automations.js';
import { type ToolServer, withOwnTools } from './own-tools.js';
import { actionPrompt, reportPrompt } from './prompt.js';
import type { ToolGrant } from './types.js';

export interface AutomationJobParts {
  automations: Automations;
  extensions: Extensions;
  serveTools(grant: ToolGrant): Promise<ToolServer>;
}

/** One phase of a run, in one repository. Neither phase keeps a change to the files. */
export function automationJob({ automations: { phases }, extensions, serveTools }: AutomationJobParts): JobType {
  return {
    name: 'processAutomation',
    // A replacement would lose the profile, and might repeat actions.
    replaceable: false,
    withdrawal: async () => null,

    async assign({ task, mirror }) {
      const { run, phase, definition } = await phases.brief(task);
      const baseBranch = task.baseBranch ?? (await mirror.defaultBranch());
      return {
        baseBranch,
        target: { kind: 'read_only', branch: baseBranch },
        request: async () =>
          phase === 'report'
            ? reportPrompt(definition, await phases.reports(task, run, { earlier: definition.earlierReports }))
            : actionPrompt(definition, task.repository, await phases.reports(task, run, 'own')),
        topic: definition.prompt,
        attachments: async () =>
          definition.inputFiles.map(({ name, content }) => ({ name, content: Buffer.from(content) })),
        answerProblem: (answer) => (answer.trim() ? null : 'The final message was empty, and it is all that is kept.'),
        async runOptions() {
          if (phase === 'report' && !definition.capabilities.includes('propr_mcp')) return {};
          await phases.requireTools(task.id);
          const grant = { taskId: task.id, ownerId: run.owner_id, phase, maxCostUsd: definition.maxCostUsd };
          return { extensions: withOwnTools(await extensions.forLaunch(task), await serveTools(grant)) };
        },
        commitMessage: ({ title }) => title,
        deliver: async () => ({}),
      };
    },

    announce: (trx, task) => phases.follow(trx, task),
  };
}
