import type { ForgeRepository } from '../../adapters/forges/index.js';
import { hasCode, PullwrightError } from '../../contract/index.js';
import type { Accounts, Routing } from '../../domain/agent-accounts/index.js';
import { readEffort } from '../../engine/intake/index.js';

const MAX_FAN_OUT = 12;
export interface Route extends Routing {
  baseBranch: string | null;
  effort: string | null;
}

/** One route for each base × model that the labels name, or everything that is wrong with them. */
export async function readRoutes(
  labels: string[],
  accounts: Accounts,
  forge: ForgeRepository,
  usual: Routing | null = null,
): Promise<{ routes: Route[] } | { problems: string[] }> {
  const [models, bases, levels] = [named(labels, 'llm-'), named(labels, 'base-'), named(labels, 'level-')];
  const count = Math.max(1, models.length) * Math.max(1, bases.length);
  if (count > MAX_FAN_OUT) {
    return { problems: [`The llm- and base- labels ask for ${count} tasks; keep it to ${MAX_FAN_OUT} or fewer.`] };
  }

  const problems = levels.length > 1 ? ['There is more than one level- label; keep one.'] : [];
  async function resolve<Name, Value>(names: Name[], read: (name: Name) => Promise<Value>): Promise<Value[]> {
    const values = [];
    for (const name of names) {
      try {
        values.push(await read(name));
      } catch (error) {
        if (!hasCode(error, 'unknown_agent', 'unknown_model', 'unknown_branch', 'invalid_input')) throw error;
        problems.push(error.message);
      }
    }
    return values;
  }
  const routings = await resolve(models.length > 0 ? models : [null], (name) =>
    name === null ? accounts.route({}, usual) : accounts.routeLabel(name),
  );
  const branches = bases.length > 0 ? await resolve(bases, (name) => existingBranch(forge, name)) : [null];
  const [effort = null] = await resolve(levels, async (level) => readEffort(level));
  if (problems.length > 0) return { problems };

  // Two labels can name one model, as `llm-claude` and its default do.
  const distinct = [...new Map(routings.map((routing) => [`${routing.agent} ${routing.model}`, routing])).values()];
  return { routes: branches.flatMap((baseBranch) => distinct.map((routing) => ({ ...routing, baseBranch, effort }))) };
}

function named(labels: string[], prefix: string): string[] {
  const matching = labels.filter((label) => label.toLowerCase().startsWith(prefix));
  return [...new Set(matching.map((label) => label.slice(prefix.length).trim()))];
}

async function existingBranch(forge: ForgeRepository, branch: string): Promise<string> {
  if (branch !== '' && (await forge.branchExists(branch))) return branch;
  throw new PullwrightError(
    'unknown_branch',
    `The label base-${branch} names a branch that does not exist; create "${branch}" or remove the label.`,
  );
}
