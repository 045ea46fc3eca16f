import type { AgentAccount, AgentAccountInput } from '../../../contract/index.js';
import { MIN_SECRET } from '../../../platform/secrets/index.js';
import { inTurn, requireSeen, revisionOf } from '../revisions.js';
import type { ApiParts, Handlers } from '../types.js';

function warningsOf({ alias, envVars = {} }: Pick<AgentAccountInput, 'alias' | 'envVars'>): string[] {
  return Object.entries(envVars)
    .filter(([, value]) => value.trim() !== '' && value.trim().length < MIN_SECRET)
    .map(
      ([name]) =>
        `${name} of ${alias} is shorter than ${MIN_SECRET} characters, so it is not redacted from logs or pull requests; if it is a secret, use a longer one.`,
    );
}

const revised = (agent: AgentAccount) => ({ ...agent, revision: revisionOf(agent) });
const listOf = (agents: AgentAccount[]) => ({ agents: agents.map(revised) });

export function agentHandlers({ db, accounts, redactor, tasks, holds }: ApiParts) {
  async function applying<Result>(change: Promise<Result>): Promise<Result> {
    const result = await change;
    redactor.add(...(await accounts.secrets()));
    // A new key or a fallback may end the wait, which can otherwise last for days.
    await tasks.signal('usage_limit');
    await holds.probeNow();
    return result;
  }

  return {
    listAgents: async () => listOf(await accounts.list()),
    listAgentTypes: async () => ({ types: accounts.types() }),
    replaceAgents: ({ agents, revision }) =>
      inTurn(db, async () => {
        if (revision)
          requireSeen('The list of agents', revision, { revision: (await accounts.list()).map(revisionOf).join() });
        return { ...listOf(await applying(accounts.replaceAll(agents))), warnings: agents.flatMap(warningsOf) };
      }),
    addAgent: async (agent) => ({ ...revised(await applying(accounts.add(agent))), warnings: warningsOf(agent) }),
    updateAgent: ({ alias, revision, ...changes }) =>
      inTurn(db, async () => {
        const present =
          revision && (await accounts.list()).find((agent) => agent.alias.toLowerCase() === alias.toLowerCase());
        if (present) requireSeen('The agent', revision, revised(present));
        return {
          ...revised(await applying(accounts.update(alias, changes))),
          warnings: warningsOf({ alias, ...changes }),
        };
      }),
    async removeAgent({ alias }) {
      await accounts.remove(alias);
      return {};
    },
  } satisfies Partial<Handlers>;
}
