import type { ApiParts, Handlers } from '../types.js';

export function agentHandlers({ accounts, redactor }: ApiParts) {
  async function learningSecrets<Result>(change: Promise<Result>): Promise<Result> {
    const result = await change;
    redactor.add(...(await accounts.secrets()));
    return result;
  }

  return {
    listAgents: async () => ({ agents: await accounts.list() }),
    listAgentTypes: async () => ({ types: accounts.types() }),
    replaceAgents: async ({ agents }) => ({ agents: await learningSecrets(accounts.replaceAll(agents)) }),
    addAgent: (agent) => learningSecrets(accounts.add(agent)),
    updateAgent: ({ alias, ...changes }) => learningSecrets(accounts.update(alias, changes)),
    async removeAgent({ alias }) {
      await accounts.remove(alias);
      return {};
    },
  } satisfies Partial<Handlers>;
}
