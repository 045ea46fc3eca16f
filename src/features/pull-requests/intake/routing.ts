import { hasCode, type Repository } from '../../../contract/index.js';
import type { Routing } from '../../../domain/agent-accounts/index.js';
import { openedPull, type Task } from '../../../engine/tasks/index.js';
import type { Database } from '../../../platform/database/index.js';
import { workOf } from '../input.js';
import type { PullIntakeParts, PullKey } from './watched.js';

const MODEL_LABEL = /^llm-/i;

/** A model as a command names it: like its label, with or without `llm-`. */
export function routeName({ accounts }: PullIntakeParts, name: string): Promise<Routing> {
  return accounts.routeLabel(name.replace(MODEL_LABEL, ''));
}

/** What `/switch` chose, else the pull request's `llm-` label, else whoever made the branch, else the repository's default. */
export async function usualRouting(
  parts: PullIntakeParts,
  repository: Repository,
  { key, labels, history }: { key: PullKey | null; labels: string[]; history: Task[] },
): Promise<Routing & { effort: string | null }> {
  const { db, accounts } = parts;
  const switched =
    key &&
    (await db
      .selectFrom('pull_models')
      .select(['agent', 'model'])
      .where((where) => where.and(key))
      .executeTakeFirst());
  if (switched) return { ...(await accounts.route(switched)), effort: null };
  const label = labels.find((name) => MODEL_LABEL.test(name));
  if (label) return { ...(await routeName(parts, label)), effort: null };

  const origin = history.findLast((task) => openedPull(task) || !workOf(task));
  try {
    return {
      ...(await accounts.route({ agent: origin?.agent, model: origin?.model }, repository.defaultAgent)),
      effort: origin?.effort ?? null,
    };
  } catch (error) {
    // That agent has been removed since.
    if (!origin || !hasCode(error, 'unknown_agent')) throw error;
    return { ...(await accounts.route({}, repository.defaultAgent)), effort: null };
  }
}

export async function switchModel(trx: Database, key: PullKey, { agent, model }: Routing): Promise<void> {
  await trx
    .insertInto('pull_models')
    .values({ ...key, agent, model })
    .onConflict((conflict) => conflict.columns(['repository_id', 'number']).doUpdateSet({ agent, model }))
    .execute();
}
