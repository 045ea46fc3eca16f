import { type AgentAccount, type Client, type OutputOf, PullwrightError } from '../../../contract/index.js';
import { Environment } from '../../../platform/config/index.js';
import { connect } from '../connection.js';
import { requireLinux } from '../linux.js';
import { type JsonOption, say, show, table } from '../terminal.js';
import { type AgentOptions, agentFields } from './agent-fields.js';

export async function add(alias: string, options: AgentOptions & { type: string }): Promise<void> {
  const environment = new Environment();
  const fields = await agentFields(options, environment);
  const agent = await connect(environment).addAgent({ ...fields, alias, type: options.type });
  await showSaved(options, agent);
}

export async function list(options: JsonOption): Promise<void> {
  await show(options, (await connect().listAgents({})).agents, agentTable);
}

interface UpdateOptions extends AgentOptions {
  removeEnv?: string[];
  removeProviderKey?: boolean;
  enable?: boolean;
  disable?: boolean;
}

export async function update(alias: string, options: UpdateOptions): Promise<void> {
  const environment = new Environment();
  const client = connect(environment);
  const current = await findAgent(client, alias);
  const kept = keptVariables(current, options.removeEnv ?? []);
  const fields = await agentFields(options, environment);
  const agent = await client.updateAgent({
    ...fields,
    alias: current.alias,
    envVars: { ...kept, ...fields.envVars },
    providerKey: options.removeProviderKey ? null : fields.providerKey,
    enabled: options.disable ? false : options.enable,
  });
  await showSaved(options, agent);
}

async function showSaved(options: JsonOption, { warnings, ...agent }: OutputOf<'addAgent'>): Promise<void> {
  await show(options, agent, () => agentTable([agent]));
  for (const warning of warnings) say(warning, 'yellow');
}

export async function remove(alias: string, options: JsonOption): Promise<void> {
  await connect().removeAgent({ alias });
  await show(options, { removed: alias }, () => `Removed ${alias}.`);
}

export async function login(alias: string): Promise<void> {
  requireLinux();
  const environment = new Environment();
  const account = await findAgent(connect(environment), alias);
  const { loginToAgent } = await import('../../../domain/agent-accounts/index.js');
  await loginToAgent({ account, environment });
  say(`${account.alias} is logged in.`, 'green');
}

async function findAgent(client: Client, alias: string): Promise<AgentAccount> {
  const { agents } = await client.listAgents({});
  const agent = agents.find((known) => known.alias.toLowerCase() === alias.toLowerCase());
  if (agent) return agent;
  throw new PullwrightError('unknown_agent', `There is no agent "${alias}"; \`pullwright agent list\` shows them.`);
}

/** Their values are the marker that keeps what is stored. */
function keptVariables({ alias, envVars }: AgentAccount, removed: string[]): Record<string, string> {
  const unknown = removed.find((name) => !Object.hasOwn(envVars, name));
  if (unknown) {
    throw new PullwrightError(
      'invalid_input',
      `${alias} has no variable ${unknown}; \`pullwright agent list\` shows them.`,
    );
  }
  return Object.fromEntries(Object.entries(envVars).filter(([name]) => !removed.includes(name)));
}

function agentTable(agents: AgentAccount[]): string {
  if (agents.length === 0) return 'No agents; `pullwright doctor` says how to install one.';
  const row = (agent: AgentAccount) => [
    agent.alias,
    agent.type,
    agent.defaultModel,
    notes(agent).join(', ') || null,
    Object.entries(agent.envVars)
      .map(([name, marker]) => `${name}=${marker}`)
      .join(' ') || null,
  ];
  return table([['ALIAS', 'TYPE', 'MODEL', 'NOTES', 'VARIABLES'], ...agents.map(row)]);
}

function notes(agent: AgentAccount): string[] {
  return [
    agent.default && 'default',
    !agent.enabled && 'disabled',
    agent.discovered && 'found on the machine',
    agent.providerKey && 'own key',
    agent.unmetered && 'unmetered',
    agent.fallbackAgent && `falls back to ${agent.fallbackAgent}`,
  ].flatMap((note) => note || []);
}
