import type { Git, Mirror } from '../../adapters/git/index.js';
import { PullwrightError, REPLAY_LIMITS, type Repository } from '../../contract/index.js';
import type { Accounts } from '../../domain/agent-accounts/index.js';
import { readWorkflow } from '../../domain/repo-config/index.js';
import type { Repos } from '../../domain/repositories/index.js';
import type { Settings } from '../../domain/settings/index.js';
import { digest } from '../../engine/proof/index.js';
import { listCommits } from './history.js';
import type { Entrant, Plan } from './store.js';

export interface ReplayRequest {
  repository: Repository;
  commits?: number;
  agents: { agent: string; model?: string | null }[];
  /** Shell lines, each an agent. */
  commands?: string[];
  maxCostUsd?: number;
  sandbox?: string;
  reservedFor?: string;
  requestedBy?: string;
}

export interface PlanParts {
  git: Git;
  repos: Repos;
  accounts: Accounts;
  settings: Settings;
}

/** Reads the history, and refuses what cannot be replayed. `capUsd` is 0 where no agent runs. */
export async function makePlan(parts: PlanParts, request: ReplayRequest): Promise<{ plan: Plan; capUsd: number }> {
  const { git, repos } = parts;
  const { repository, commits: commitLimit = REPLAY_LIMITS.defaultCommits, sandbox } = request;
  const entrants = await entrantsOf(parts.accounts, request);
  const mirror = git.mirror(repository.id, repos.forge(repository).remote);
  const branch = await mirror.defaultBranch();
  const head = await mirror.fetchBase(branch);
  if (!head) throw new PullwrightError('unknown_branch', `The repository has no branch "${branch}"; push it.`);
  const commits = await listCommits(mirror, head, commitLimit, repository.name);
  const { id, image, allowedHosts } = repository;
  const secrets = (await repos.secrets(id)).map(({ name }) => name);
  const conditions = digest([id, image, allowedHosts, secrets, sandbox]);
  return {
    plan: { repository: repository.name, branch, commitLimit, commits, entrants, sandbox, conditions },
    capUsd: entrants.length > 0 ? (request.maxCostUsd ?? (await capOfOneTask(parts.settings, mirror, head))) : 0,
  };
}

async function entrantsOf(accounts: Accounts, { agents, commands = [] }: ReplayRequest): Promise<Entrant[]> {
  const entrants = new Map<string, Entrant>();
  for (const choice of agents) {
    const routing = await accounts.route(choice);
    const obstacle = await accounts.obstacle(routing);
    if (obstacle) throw new PullwrightError('agent_unavailable', obstacle);
    const name = routing.model ? `${routing.agent}:${routing.model}` : routing.agent;
    entrants.set(name, { name, ...routing });
  }
  for (const [index, command] of commands.entries()) {
    if (!command.trim()) throw new PullwrightError('invalid_input', 'The agent command is empty; give a shell line.');
    const name = commands.length > 1 || entrants.has('command') ? `command ${index + 1}` : 'command';
    entrants.set(name, { name, agent: 'command', model: null, command });
  }
  if (entrants.size <= REPLAY_LIMITS.agents) return [...entrants.values()];
  throw new PullwrightError('invalid_input', `A replay takes up to ${REPLAY_LIMITS.agents} agents; name fewer.`);
}

async function capOfOneTask(settings: Settings, mirror: Mirror, head: string): Promise<number> {
  const workflow = await readWorkflow((path, maxBytes) => mirror.readFile(head, path, maxBytes));
  const usd = workflow.limits.maxCostUsd || (await settings.read()).default_max_cost_usd;
  if (usd > 0) return usd;
  throw new PullwrightError(
    'invalid_input',
    'Tasks have no spend cap here, and a replay needs one; give it with --max-cost.',
  );
}
