import type { CheckedInputOf } from '../../contract/index.js';
import type { Caller } from '../../domain/access/index.js';
import type { Accounts } from '../../domain/agent-accounts/index.js';
import type { Repos } from '../../domain/repositories/index.js';
import type { WorkRequest } from '../tasks/index.js';
import { readSubmission } from './submission.js';
import { visibleRepository } from './visible.js';

/** The start of a plan or a goal, checked as a task's submission is. */
export async function readWorkRequest(
  parts: { repos: Repos; accounts: Accounts },
  caller: Caller,
  instruction: string,
  { maxCostUsd, idempotencyKey, ...choices }: Omit<CheckedInputOf<'createPlan'>, 'description'>,
): Promise<WorkRequest> {
  const repository = await visibleRepository(parts.repos, caller, choices.repository);
  const checked = await readSubmission(parts, { ...choices, repository, instruction });
  return { ...checked, repository, maxCostUsd, idempotencyKey, requestedBy: caller.login };
}
