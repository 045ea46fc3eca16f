import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { MAX_LINE } from '../../../src/engine/runs/output.js';
import { writeFiles } from '../../support/git.js';
import { workbench } from './workbench.js';

const SECRET = 'sentinel 7f3a9c1e5b2d8046';

/** The files under the folder that hold the text. */
function filesWith(folder: string, text: string) {
  const script = 'grep -rlF -D skip -- "$0" "$1"; [ $? -lt 2 ]';
  return execFileSync('sh', ['-c', script, text, folder], { encoding: 'utf8' });
}

test("a repository's secret reaches setup and checks, and the agent only when asked for", async (context) => {
  const probe = (who: string) => `echo "${who} \${#HIDDEN} \${#SHARED}" >> lengths`;
  const hooks = { after_create: probe('setup'), after_run: probe('hook') };
  const bench = await workbench(context, { workflow: { hooks, validation: [probe('check')] } });
  await bench.repos.setSecret(bench.repository.id, { name: 'HIDDEN', value: 'abcdefghi', forAgent: false });
  await bench.repos.setSecret(bench.repository.id, { name: 'SHARED', value: 'jklmnopq', forAgent: true });

  expect((await bench.command(probe('agent'))).file('lengths')).toBe('setup 9 8\nagent 0 8\nhook 0 8\n');
  expect((await bench.checks()).file('lengths')).toBe('setup 9 8\ncheck 9 8\n');
});

test('no secret is left in the log, the timeline, the result or the data directory', async (context) => {
  const leak = `for name in FROM_REPOSITORY FROM_AGENT GH_TOKEN GITHUB_TOKEN OPENAI_API_KEY; do
    printenv $name; printenv $name >&2; printenv $name | base64 -w0; echo; done
    printenv FROM_REPOSITORY | head -c 12; sleep 0.1; printenv FROM_REPOSITORY | tail -c +13
    printenv OPENAI_API_KEY > /tmp/token; exit 1`;
  const bench = await workbench(context, { files: { '.propr/setup.sh': leak }, workflow: { validation: [leak] } });
  const [twoLines, providerKey, forgeToken] = [
    'first-line-a1b2\nsecond-line-c3d4',
    'dummy-key-e5f6a7b8',
    'ghs_readOnly9c0d',
  ];
  await bench.repos.setSecret(bench.repository.id, { name: 'FROM_REPOSITORY', value: SECRET, forAgent: true });
  await bench.accounts.add({
    alias: 'leaky',
    type: 'command',
    command: leak,
    envVars: { FROM_AGENT: twoLines },
    providerUrl: 'http://127.0.0.1:9',
    providerKey,
  });
  const forge = Object.assign(Object.create(bench.forge), { readOnlyToken: async () => forgeToken });
  const run = await bench.agent({ agent: { agent: 'leaky' }, forge });
  const { results } = await bench.checks({ forge });

  expect(run.summary.split('\n').filter((line) => !line.includes('[REDACTED]'))).toEqual([]);
  expect(run.ending).toMatchObject({ message: expect.stringContaining('[REDACTED]') });
  const shown = JSON.stringify([run.summary, run.ending, run.events, results, await run.entries()]);
  const base64 = Buffer.from(SECRET).toString('base64').slice(0, 24);
  for (const piece of ['sentinel 7f3', '5b2d8046', 'first-line', 'second-line', providerKey, forgeToken, base64]) {
    expect(shown).not.toContain(piece);
    expect(filesWith(bench.dataDir, piece)).toBe('');
  }
});

test('a cut never leaves half a secret', async (context) => {
  const workflow = { validation: ['yes "$WORD" | head -n 5000 | tr -d "\\n"'] };
  const bench = await workbench(context, { workflow });
  await bench.repos.setSecret(bench.repository.id, { name: 'WORD', value: SECRET, forAgent: true });
  const run = await bench.command(`yes "$WORD" | tr -d '\\n' | head -c ${SECRET.length * (MAX_LINE / 16)}`);
  const { results } = await bench.checks();

  expect(await run.logText()).toContain('was cut');
  expect(JSON.stringify([run.summary, results[0].output, await run.logText()])).not.toMatch(/sent|7f3a|8046/);
});

test('a login that the run refreshed is redacted at once, and kept though the run fails', async (context) => {
  const login = (token: string, expiresAt: number) =>
    JSON.stringify({ claudeAiOauth: { accessToken: `access-${token}`, refreshToken: `refresh-${token}`, expiresAt } });
  const refreshed = login('new-5d6e7f80', 4102444900000);
  const hooks = { after_create: 'cp refreshed ~/.claude/.credentials.json; cat refreshed; exit 1' };
  const bench = await workbench(context, { workflow: { hooks } });
  const configPath = join(bench.root, 'login');
  writeFiles(configPath, { '.credentials.json': login('old-1a2b3c4d', 4102444800000) });
  await bench.accounts.add({ alias: 'subscriber', type: 'claude', configPath });
  const task = await bench.prepare({ agent: { agent: 'subscriber' } });
  writeFileSync(join(task.run.workspace.path, 'refreshed'), refreshed);
  const run = await task.agent();

  expect(run.ending).toMatchObject({ kind: 'failed', cause: 'setup' });
  expect(await run.logText()).toContain('"accessToken":"[REDACTED]","refreshToken":"[REDACTED]"');
  expect(readFileSync(join(configPath, '.credentials.json'), 'utf8')).toContain('refresh-new-5d6e7f80');
});

test('setup installs from a registry that needs a token, and the next task from the cache', async (context) => {
  const token = 'npm_registryToken0123456789';
  const downloads: string[] = [];
  const registry = createServer((request, response) => {
    if (request.headers.authorization !== `Bearer ${token}`) return void response.writeHead(401).end('{}');
    if (request.url === '/private-greeting') {
      const dist = { tarball: `http://${address}/private-greeting.tgz` };
      const versions = { '1.0.0': { name: 'private-greeting', version: '1.0.0', dist } };
      response.setHeader('content-type', 'application/json');
      return void response.end(
        JSON.stringify({ name: 'private-greeting', 'dist-tags': { latest: '1.0.0' }, versions }),
      );
    }
    downloads.push(request.url ?? '');
    response.end(execFileSync('tar', ['-czf', '-', '-C', bench.root, 'package']));
  }).listen(0, '127.0.0.2');
  await once(registry, 'listening');
  context.onTestFinished(() => void registry.close().closeAllConnections());
  const address = `127.0.0.2:${(registry.address() as AddressInfo).port}`;

  const bench = await workbench(context, {
    env: { AGENT_NETWORK_MODE: 'restricted', AGENT_NETWORK_ALLOW: address },
    workflow: { hooks: { after_create: 'npm install --prefer-offline --no-audit --no-update-notifier' } },
    files: {
      'package.json': JSON.stringify({ dependencies: { 'private-greeting': '1.0.0' } }),
      '.npmrc': `registry=http://${address}/\n//${address}/:_authToken=\${NPM_TOKEN}\n`,
    },
  });
  writeFiles(bench.root, {
    'package/package.json': JSON.stringify({ name: 'private-greeting', version: '1.0.0' }),
    'package/index.js': 'module.exports = "hello"',
  });
  await bench.repos.setSecret(bench.repository.id, { name: 'NPM_TOKEN', value: token, forAgent: false });

  const use = `node -p 'require("private-greeting") + " " + process.env.NPM_TOKEN'`;
  const first = await bench.command(use);
  expect(first.summary, await first.logText()).toBe('hello undefined');
  expect((await bench.command(use)).summary).toBe('hello undefined');
  expect(downloads).toEqual(['/private-greeting.tgz']);
  expect(filesWith(bench.dataDir, token)).toBe('');
});
