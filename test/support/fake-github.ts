import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { getRequestListener } from '@hono/node-server';
import { initRepository } from './fake-github/git-http.js';
import { repositoryHelpers } from './fake-github/repository.js';
import { GitHubServer } from './fake-github/server.js';
import { Repo } from './fake-github/state.js';

export type FakeGitHub = Awaited<ReturnType<typeof startFakeGitHub>>;

/**
 * A strict stand-in for GitHub with real git, used like `startGitea`. Neither the token nor the App may push workflow
 * files. `stop` fails if any request broke GitHub's API description.
 */
export async function startFakeGitHub() {
  const dir = mkdtempSync(join(tmpdir(), 'pullwright-github-'));
  const server = new GitHubServer();
  const listener = getRequestListener((request) => server.handle(request), {
    overrideGlobalObjects: false,
    errorHandler: (error) => void server.violations.push(`The fake failed: ${(error as Error).stack}`),
  });
  const http = createServer(listener).listen(0, '127.0.0.1');
  await once(http, 'listening');
  const url = `http://127.0.0.1:${(http.address() as { port: number }).port}`;

  function createUser(login: string, scopes = ['repo']) {
    const user = { id: server.accounts.length + 1, login, type: login.endsWith('[bot]') ? 'Bot' : 'User' } as const;
    const token = `ghp_${randomBytes(18).toString('hex')}`;
    server.accounts.push(user);
    server.grants.set(token, { user, scopes });
    return { ...user, token };
  }
  const [bot, maintainer, outsider] = ['bot', 'maintainer', 'outsider', `${server.app.slug}[bot]`].map((login) =>
    createUser(login),
  );
  const keyPath = join(dir, 'app.pem');
  writeFileSync(keyPath, server.app.keys.privateKey.export({ type: 'pkcs1', format: 'pem' }));

  async function createRepo(
    options: {
      name?: string;
      files?: Record<string, string>;
      defaultBranch?: string;
      private?: boolean;
      botAccess?: string;
    } = {},
  ) {
    const id = server.repos.length + 1;
    const {
      name = `repo-${id}`,
      files = { 'README.md': '# Sample\n' },
      defaultBranch = 'main',
      botAccess = 'write',
    } = options;
    const state = new Repo(
      id,
      `maintainer/${name}`,
      join(dir, `${id}.git`),
      url,
      defaultBranch,
      options.private ?? false,
    );
    state.access = { maintainer: 'admin', bot: botAccess };
    server.repos.push(state);
    initRepository(state);
    const repo = repositoryHelpers(state, maintainer);
    if (Object.keys(files).length > 0) await repo.commit(files);
    return repo;
  }

  const GITHUB_API_URL = `${url}/api/v3`;
  return {
    url,
    server,
    bot,
    maintainer,
    outsider,
    createUser,
    createRepo,
    /** The product's variables, for a token and for an App. */
    env: { GITHUB_API_URL, GH_TOKEN: bot.token },
    appEnv: {
      GITHUB_API_URL,
      GH_APP_ID: server.app.id,
      GH_PRIVATE_KEY_PATH: keyPath,
      GH_INSTALLATION_ID: server.app.installationId,
    },
    /** Ends the App's tokens without notice. For expiry that is announced, set `server.app.tokenLifeMs`. */
    revokeAppTokens() {
      for (const [token, { permissions }] of server.grants) if (permissions) server.grants.delete(token);
    },
    async stop() {
      http.closeAllConnections();
      await new Promise((closed) => http.close(closed));
      rmSync(dir, { recursive: true, force: true, maxRetries: 3 });
      if (server.violations.length > 0) throw new Error(server.violations.join('\n'));
    },
  };
}
