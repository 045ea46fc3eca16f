import { type OperationName, PullwrightError, type Repository } from '../../contract/index.js';
import { type Caller, canSee } from '../../domain/access/index.js';
import { readWorkflow } from '../../domain/repo-config/index.js';
import { visibleRepository, visibleTask } from '../../engine/intake/index.js';
import type { ApiParts } from './types.js';

/** The fields by which operations set a cap, and say what it is for. */
interface CapFields {
  maxCostUsd?: number | null;
  id?: string | number;
  repository?: string;
  repositories?: string[];
  baseBranch?: string | null;
}

interface Subject {
  repository: Repository;
  baseBranch?: string | null;
  /** The cap that holds if the request sets none. */
  inheritedUsd?: number;
  /** A goal's cap is a total, of which this much is gone. */
  spentUsd?: number;
}

/**
 * Only an administrator goes above the cap that a task has without one of its own. Refuses anyone else's request for more,
 * and gives the input with a higher cap that it would inherit lowered.
 */
export async function withPermittedCap(parts: ApiParts, caller: Caller, name: OperationName, input: CapFields) {
  // An automation's agent sets no cap: it passes on that of its own task.
  if (caller.permissions.includes('instance.manage_settings') || caller.tools) return input;
  if (!input.maxCostUsd && name !== 'retryTask') return input;
  for (const { inheritedUsd = 0, spentUsd = 0, ...place } of await subjectsOf(parts, caller, name, input)) {
    const wanted = input.maxCostUsd || inheritedUsd;
    const usual = wanted > 0 ? await usualCap(parts, place) : null;
    if (!usual || wanted <= usual.usd + spentUsd) continue;
    if (!input.maxCostUsd) return { ...input, maxCostUsd: usual.usd };
    const most = Number((usual.usd + spentUsd).toFixed(4));
    throw new PullwrightError(
      'forbidden',
      `Only an administrator can go above ${usual.owner} spend cap of $${usual.usd}; set a cap of at most $${most}, or none.`,
    );
  }
  return input;
}

async function subjectsOf(parts: ApiParts, caller: Caller, name: OperationName, input: CapFields): Promise<Subject[]> {
  const { repos, tasks, goals, automations } = parts;
  if (name === 'resumeGoal') {
    const { repositoryId, task, usage } = await goals.get(Number(input.id));
    if (!canSee(caller, repositoryId)) return [];
    return [{ repository: await repos.get(repositoryId), baseBranch: task.baseBranch, spentUsd: usage.costUsd ?? 0 }];
  }
  const references = input.repositories ?? (input.repository === undefined ? undefined : [input.repository]);
  if (!references && name !== 'updateAutomation') {
    const { repositoryId, baseBranch, overrides } = await visibleTask(tasks, caller, String(input.id));
    return [{ repository: await repos.get(repositoryId), baseBranch, inheritedUsd: overrides.maxCostUsd }];
  }
  const named = references ?? (await automations.definitions.get(caller.memberId, Number(input.id))).repositories;
  const repositories = await Promise.all(named.map((reference) => visibleRepository(repos, caller, reference)));
  return repositories.map((repository) => ({ repository, baseBranch: input.baseBranch }));
}

async function usualCap({ git, repos, settings }: ApiParts, { repository, baseBranch }: Subject) {
  const mirror = git.mirror(repository.id, repos.forge(repository).remote);
  const head = await mirror.fetchBase(baseBranch ?? (await mirror.defaultBranch()));
  const workflow = head ? await readWorkflow((path, maxBytes) => mirror.readFile(head, path, maxBytes)) : null;
  if (workflow?.limits.maxCostUsd) return { owner: "the repository's", usd: workflow.limits.maxCostUsd };
  const usd = (await settings.read()).default_max_cost_usd;
  return usd > 0 ? { owner: "the instance's", usd } : null;
}
