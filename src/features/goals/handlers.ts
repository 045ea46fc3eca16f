import { type Caller, canSee, type FeatureHandlers } from '../../domain/access/index.js';
import type { Accounts } from '../../domain/agent-accounts/index.js';
import type { Repos } from '../../domain/repositories/index.js';
import { listedRepositories, readWorkRequest } from '../../engine/intake/index.js';
import { readPage } from '../../platform/database/index.js';
import type { Goals } from './goals.js';
import { noSuchGoal } from './records.js';

export function goalHandlers(parts: { goals: Goals; repos: Repos; accounts: Accounts }) {
  const { goals } = parts;

  async function ifVisible(id: number, caller: Caller, act?: () => Promise<void>) {
    if (!canSee(caller, (await goals.get(id)).repositoryId)) throw noSuchGoal(id);
    await act?.();
    return goals.detail(id);
  }

  return {
    async listGoals({ repository, before, limit }, caller) {
      const repositoryIds = await listedRepositories(parts, caller, repository);
      const { rows, next } = await readPage(limit, (limit) => goals.list({ repositoryIds, before, limit }));
      return { goals: rows, next };
    },
    getGoal: ({ id }, caller) => ifVisible(id, caller),
    async createGoal({ objective, deadline, extensionProfile: _, ...fields }, caller) {
      return goals.create(await readWorkRequest(parts, caller, objective, fields), deadline);
    },
    sendGoalInput: ({ id, message: text, interrupt }, caller) =>
      ifVisible(id, caller, () => goals.send(id, { text, interrupt, author: caller.login })),
    pauseGoal: ({ id }, caller) => ifVisible(id, caller, () => goals.pause(id)),
    resumeGoal: ({ id, ...limits }, caller) =>
      ifVisible(id, caller, () => goals.resume(id, { ...limits, requestedBy: caller.login })),
    cancelGoal: ({ id }, caller) => ifVisible(id, caller, () => goals.cancel(id)),
  } satisfies FeatureHandlers;
}
