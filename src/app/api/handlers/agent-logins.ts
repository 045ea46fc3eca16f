import { PullwrightError } from '../../../contract/index.js';
import type { ApiParts, Handlers } from '../types.js';

export function agentLoginHandlers({ accounts, loginSessions, holds, leavesTasksToOthers }: ApiParts) {
  return {
    async listAgentChoices() {
      const enabled = (await accounts.list()).filter((agent) => agent.enabled);
      const agents = enabled.map(async (agent) => ({
        ...agent,
        problem: await accounts.obstacle({ agent: agent.alias }),
      }));
      return { agents: await Promise.all(agents) };
    },

    async startAgentLogin({ agentId }, { memberId }) {
      if (leavesTasksToOthers) {
        const remedy = "give the agent a key, or run `pullwright agent login` on a worker's machine";
        throw new PullwrightError('conflict', `A login would stay on this machine, which runs no task; ${remedy}.`);
      }
      const agents = await accounts.list();
      const agent = agents.find(({ id, alias }) => id === agentId || alias.toLowerCase() === agentId.toLowerCase());
      if (agent) return loginSessions.open(agent, memberId);
      throw new PullwrightError('not_found', `There is no agent "${agentId}"; \`pullwright agent list\` shows them.`);
    },

    async getAgentLogin({ sessionId }, { memberId }) {
      const login = await loginSessions.get(sessionId, memberId);
      if (login.state === 'succeeded') await holds.probeNow();
      return login;
    },
    sendAgentLoginInput: ({ sessionId, text, key }, { memberId }) =>
      loginSessions.send(sessionId, memberId, { text, key }),
    cancelAgentLogin: ({ sessionId }, { memberId }) => loginSessions.cancel(sessionId, memberId),
  } satisfies Partial<Handlers>;
}
