import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { createEmulator } from 'emulate';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { tempDir } from '../../support/temp.js';
import { failure, forgesWith } from './support.js';

// Someone else's imitation of GitHub, as a check on our own.

const client = { clientId: 'Iv1.test', clientSecret: 'dummy-secret', redirectUri: 'http://127.0.0.1/callback' };
let emulator;
let url;

beforeAll(async () => {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address() as { port: number };
  await new Promise((closed) => probe.close(closed));
  url = `http://127.0.0.1:${port}`;
  const permissions = { contents: 'write', issues: 'write', metadata: 'read' };
  const github = {
    users: [{ login: 'octocat' }],
    repos: ['one', 'two'].map((name) => ({ owner: 'octocat', name, private: true })),
    apps: [
      {
        app_id: 12,
        slug: 'pullwright',
        name: 'Pullwright',
        permissions,
        installations: [{ installation_id: 34, account: 'octocat' }],
      },
    ],
    oauth_apps: [
      {
        client_id: client.clientId,
        client_secret: client.clientSecret,
        name: 'Pullwright',
        redirect_uris: [client.redirectUri],
      },
    ],
  };
  emulator = await createEmulator({ service: 'github', port, baseUrl: url, seed: { github } });
});
afterAll(() => emulator?.close());

test('an App signs in, writes, and mints a token that only reads one repository', async () => {
  const keyPath = join(tempDir(), 'key.pem');
  writeFileSync(keyPath, emulator.generatedSecrets[0].value);
  const env = { GITHUB_API_URL: url, GH_APP_ID: '12', GH_PRIVATE_KEY_PATH: keyPath, GH_INSTALLATION_ID: '34' };
  const forges = forgesWith(env);
  const forge = forges.open(await forges.locate('octocat/one'));
  await forge.issues.ensureLabel('AI', { color: 'ededed', description: 'Starts work' });

  const headers = { authorization: `Bearer ${await forge.readOnlyToken()}` };
  const call = (path: string, method = 'GET', body?: string) =>
    fetch(`${url}/repos/octocat/${path}`, { method, headers, body });
  expect(await (await call('one/labels')).json()).toMatchObject([{ name: 'AI' }]);
  expect((await call('one/issues', 'POST', '{"title":"No"}')).status).toBe(403);
  expect((await call('two/issues')).ok).toBe(false);
  await expect(forgesWith({ ...env, GH_APP_ID: '13' }).locate('octocat/one')).rejects.toMatchObject(
    failure('forge_unauthorized'),
  );
});

test('a person signs in with a code that works once', async () => {
  const signIn = forgesWith({ GITHUB_API_URL: url }).signIn('github', client);
  expect((await fetch(signIn.authorizeUrl({ state: 'xyz', codeChallenge: 'c' }))).status).toBe(200);
  const body = new URLSearchParams({
    login: 'octocat',
    client_id: client.clientId,
    redirect_uri: client.redirectUri,
    state: 'xyz',
  });
  const chosen = await fetch(`${url}/login/oauth/callback`, { method: 'POST', body, redirect: 'manual' });
  const answer = { code: new URL(chosen.headers.get('location')).searchParams.get('code'), codeVerifier: 'v' };
  expect(await signIn.identify(answer)).toMatchObject({ id: expect.any(Number), login: 'octocat' });
  await expect(signIn.identify(answer)).rejects.toMatchObject(failure('unauthenticated'));
});
