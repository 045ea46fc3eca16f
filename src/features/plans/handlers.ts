import { PullwrightError } from '../../contract/index.js';
import { type Caller, canSee, type FeatureHandlers } from '../../domain/access/index.js';
import type { Accounts } from '../../domain/agent-accounts/index.js';
import type { Repos } from '../../domain/repositories/index.js';
import { listedRepositories, readWorkRequest } from '../../engine/intake/index.js';
import { readPage } from '../../platform/database/index.js';
import type { Plans } from './plans.js';

export function planHandlers(parts: { plans: Plans; repos: Repos; accounts: Accounts }) {
  const { plans } = parts;

  async function visible(id: number, caller: Caller) {
    const plan = await plans.detail(id);
    if (canSee(caller, plan.repositoryId)) return plan;
    throw new PullwrightError('not_found', `There is no plan ${id}; \`pullwright plan list\` shows them.`);
  }

  async function change(id: number, caller: Caller, act: () => Promise<void>) {
    await visible(id, caller);
    await act();
    return plans.detail(id);
  }

  return {
    async listPlans({ repository, before, limit }, caller) {
      const repositoryIds = await listedRepositories(parts, caller, repository);
      const { rows, next } = await readPage(limit, (limit) => plans.list({ repositoryIds, before, limit }));
      return { plans: rows, next };
    },
    getPlan: ({ id }, caller) => visible(id, caller),
    async createPlan({ description, ...fields }, caller) {
      return plans.detail(await plans.drafting.create(await readWorkRequest(parts, caller, description, fields)));
    },
    updatePlan: ({ id, ...changes }, caller) => change(id, caller, () => plans.drafting.edit(id, changes)),
    refinePlan: ({ id, message }, caller) => change(id, caller, () => plans.drafting.refine(id, message, caller.login)),
    approvePlan: ({ id, revision }, caller) => change(id, caller, () => plans.approve(id, revision, caller.login)),
    pausePlan: ({ id }, caller) => change(id, caller, () => plans.pause(id)),
    resumePlan: ({ id }, caller) => change(id, caller, () => plans.resume(id)),
    cancelPlan: ({ id }, caller) => change(id, caller, () => plans.cancel(id)),
    skipPlanIssue: ({ id, key }, caller) => change(id, caller, () => plans.skip(id, key)),
  } satisfies FeatureHandlers;
}
