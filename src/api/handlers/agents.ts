import type { ApiParts, Handlers } from '../types.js';

export function agentHandlers({ accounts, redactor, tasks }: ApiParts) {
  async function applying<Result>(change: Promise<Result>): Promise<Result> {
    const result = await change;
    redactor.add(...(await accounts.secrets()));
    // A new key or a fallback may end the wait, which can otherwise last for days.
    await tasks.wake('usage_limit');
    return result;
  }

  return {
    listAgents: async () => ({ agents: await accounts.list() }),
    listAgentTypes: async () => ({ types: accounts.types() }),
    replaceAgents: async ({ agents }) => ({ agents: await applying(accounts.replaceAll(agents)) }),
    addAgent: (agent) => applying(accounts.add(agent)),
    updateAgent: ({ alias, ...changes }) => applying(accounts.update(alias, changes)),
    async removeAgent({ alias }) {
      await accounts.remove(alias);
      return {};
    },
  } satisfies Partial<Handlers>;
}
