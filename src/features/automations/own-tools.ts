import { randomBytes } from 'node:crypto';
import { createServer } from 'node:http';
import { getRequestListener } from '@hono/node-server';
import { PullwrightError } from '../../contract/index.js';
import type { RunExtensions } from '../../domain/extensions/index.js';

export const OWN_SERVER = 'pullwright';
const TOKEN_VARIABLE = 'PROPR_AUTOMATION_TOKEN';

/** Answers an MCP request of one task's agent. */
export type ToolServer = (request: Request) => Promise<Response>;

/** The service's own MCP server behind the run's socket, beside the servers of the profile, if there is one. */
export function withOwnTools(profile: RunExtensions | null, serve: ToolServer): RunExtensions {
  return {
    async open(run) {
      const others = await profile?.open(run);
      // The repository's setup shares the sandbox, and is not given this.
      const token = randomBytes(32).toString('base64url');
      run.redactor.add(token);
      const answer = getRequestListener(serve, { overrideGlobalObjects: false });
      const gateway = createServer((request, response) => {
        if (request.url === `/${OWN_SERVER}` && request.headers.authorization === `Bearer ${token}`) {
          void answer(request, response);
        } else if (others) others.gateway.emit('request', request, response);
        else response.writeHead(403).end();
      });
      return {
        mounts: others?.mounts ?? [],
        programs: others?.programs ?? [],
        env: others?.env ?? {},
        failures: () => others?.failures() ?? [],
        gateway,
        forAgent(url) {
          const { servers = [], env, prompt = '' } = others?.forAgent(url) ?? {};
          if (servers.some(({ name }) => name === OWN_SERVER)) {
            const problem = `The profile has a server named ${OWN_SERVER}, as the service's own is`;
            throw new PullwrightError('invalid_config', `${problem}; rename it.`);
          }
          const own = { name: OWN_SERVER, url: `${url}/${OWN_SERVER}`, tokenVariable: TOKEN_VARIABLE };
          return { servers: [...servers, own], env: { ...env, [TOKEN_VARIABLE]: token }, prompt };
        },
        admit: async () => others?.admit(),
        close: async () => others?.close(),
      };
    },
  };
}
