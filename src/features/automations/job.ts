import { z } from 'zod';
import type { Extensions } from '../../domain/extensions/index.js';
import { defineJob, type JobType, question, unusableAnswer } from '../../engine/pipeline/index.js';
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
  return defineJob({
    name: 'processAutomation',
    input: z.object({ phase: z.enum(['report', 'action']) }),
    // A replacement would lose the profile, and might repeat actions.
    recovery: 'fail',

    async assign({ task }, { phase }) {
      const { run, definition } = await phases.brief(task);
      return question({
        async request({ material }) {
          for (const { name, content } of definition.inputFiles)
            material.attach({ name, content: Buffer.from(content) });
          return phase === 'report'
            ? reportPrompt(definition, await phases.reports(task, run, { earlier: definition.earlierReports }))
            : actionPrompt(definition, task.repository, await phases.reports(task, run, 'own'));
        },
        topic: definition.prompt,
        read(report) {
          if (!report.trim()) throw unusableAnswer('The final message was empty, and it is all that is kept.');
          return report;
        },
        async agentOptions() {
          if (phase === 'report' && !definition.capabilities.includes('propr_mcp')) return {};
          await phases.requireTools(task.id);
          const grant = { taskId: task.id, ownerId: run.owner_id, phase, maxCostUsd: definition.maxCostUsd };
          return { extensions: withOwnTools(await extensions.forLaunch(task), await serveTools(grant)) };
        },
      });
    },
  });
}
