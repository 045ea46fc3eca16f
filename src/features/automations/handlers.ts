import { type Caller, canSee, type FeatureHandlers } from '../../domain/access/index.js';
import type { Repos } from '../../domain/repositories/index.js';
import { visibleRepository } from '../../engine/intake/index.js';
import { readPage } from '../../platform/database/index.js';
import type { Automations } from './automations.js';

export function automationHandlers({
  automations: { definitions, runs },
  repos,
}: {
  automations: Automations;
  repos: Repos;
}) {
  async function idsOf(caller: Caller, references: string[]): Promise<string[]> {
    const found = await Promise.all(references.map((reference) => visibleRepository(repos, caller, reference)));
    return [...new Set(found.map(({ id }) => id))];
  }

  /** An owner who has lost a repository has lost the reports on it too. */
  async function shownRun(caller: Caller, id: number) {
    const run = await runs.detail(caller.memberId, id);
    return { ...run, steps: run.steps.filter(({ task }) => canSee(caller, task.repositoryId)) };
  }

  const changing =
    (change: 'approve' | 'reject' | 'cancel') =>
    async ({ id }: { id: number }, caller: Caller) => {
      await runs[change](caller.memberId, id);
      return shownRun(caller, id);
    };

  return {
    async listAutomations({ before, limit }, { memberId }) {
      const { rows, next } = await readPage(limit, (limit) => definitions.list(memberId, { before, limit }));
      return { definitions: rows, next };
    },
    getAutomation: ({ id }, { memberId }) => definitions.get(memberId, id),
    createAutomation: async (fields, caller) =>
      definitions.create(caller.memberId, { ...fields, repositories: await idsOf(caller, fields.repositories) }),
    async updateAutomation({ id, repositories, revision, ...changes }, caller) {
      const chosen = repositories && { repositories: await idsOf(caller, repositories) };
      return definitions.update(caller.memberId, id, { ...changes, ...chosen }, revision);
    },
    async removeAutomation({ id }, { memberId }) {
      await definitions.remove(memberId, id);
      return { id };
    },
    async triggerAutomation({ id, trigger, idempotencyKey }, caller, visit) {
      const run = await runs.trigger(caller.memberId, id, visit.isMcp ? 'mcp' : trigger, idempotencyKey);
      if (run.created) visit.markAccepted();
      return shownRun(caller, run.id);
    },
    async listAutomationRuns({ id, before, limit }, { memberId }) {
      const { rows, next } = await readPage(limit, (limit) => runs.list(memberId, id, { before, limit }));
      return { runs: rows, next };
    },
    getAutomationRun: ({ id }, caller) => shownRun(caller, id),
    approveAutomationRun: changing('approve'),
    rejectAutomationRun: changing('reject'),
    cancelAutomationRun: changing('cancel'),
  } satisfies FeatureHandlers;
}
