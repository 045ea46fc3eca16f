import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { getRequestListener } from '@hono/node-server';
import { projectHelpers } from './fake-gitlab/people.js';
import { GitLabServer } from './fake-gitlab/server.js';
import { Project } from './fake-gitlab/state.js';

/**
 * A stand-in for GitLab with real git, used like `startGitea`. Its projects are in a subgroup. `stop` fails if anything
 * that the bot posted ran as a quick action.
 */
export async function startFakeGitLab() {
  const dir = mkdtempSync(join(tmpdir(), 'pullwright-gitlab-'));
  const server = new GitLabServer();
  const listener = getRequestListener((request) => server.handle(request), {
    overrideGlobalObjects: false,
    errorHandler: (error) => void server.violations.push(`The fake failed: ${(error as Error).stack}`),
  });
  const http = createServer(listener).listen(0, '127.0.0.1');
  await once(http, 'listening');
  const url = `http://127.0.0.1:${(http.address() as { port: number }).port}`;

  function createUser(login: string, more = {}) {
    const token = `glpat-${randomBytes(10).toString('hex')}`;
    server.users.push({ id: server.users.length + 1, login, token, scopes: ['api'], bot: false, ...more });
    return server.users.at(-1);
  }
  const bot = createUser('group_7_bot_4f2a', { bot: true });
  const [maintainer, outsider] = [createUser('maintainer'), createUser('outsider')];

  async function createRepo({ files = { 'README.md': '# Sample\n' }, botAccess = 'write', ...options } = {}) {
    const id = server.projects.length + 1;
    const state = new Project(id, `acme/web/shop-${id}`, join(dir, `${id}.git`), url, 'main', options.private ?? false);
    state.access = { maintainer: 'admin', [bot.login]: botAccess };
    state.git(['init', '-q', '--bare', '--template=', '-b', 'main']);
    server.projects.push(state);
    const repo = projectHelpers(state, maintainer);
    await repo.commit(files);
    return repo;
  }

  return {
    ...{ url, server, bot, maintainer, outsider, createUser, createRepo },
    env: { GITLAB_URL: url, GITLAB_TOKEN: bot.token },
    async stop() {
      http.closeAllConnections();
      await new Promise((closed) => http.close(closed));
      rmSync(dir, { recursive: true, force: true, maxRetries: 3 });
      const ran = server.projects.flatMap(({ quickActions }) => quickActions).filter(({ by }) => by === bot.login);
      const faults = [...server.violations, ...ran.map(({ command }) => `The bot ran the quick action ${command}`)];
      if (faults.length > 0) throw new Error(faults.join('\n'));
    },
  };
}
