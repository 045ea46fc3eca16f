import { once } from 'node:events';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, onTestFinished, test } from 'vitest';
import { completions } from '../../../src/app/cli/commands/completion.js';
import { createProgram } from '../../../src/app/cli/program.js';
import { CLI_PATH, type Installation, testInstallation } from '../../support/service.js';
import { commandsOf } from './in-process.js';

/** Something that is not Pullwright. */
async function otherServer() {
  const server = createServer((_, response) => response.end('<html></html>')).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close());
  const { port } = server.address() as AddressInfo;
  return { server, port, url: `http://127.0.0.1:${port}` };
}

async function modulesLoadedBy(installation: Installation, args: string[], env = {}) {
  const [list, hooks, register] = ['loaded', 'hooks.mjs', 'register.mjs'].map((name) => join(installation.dir, name));
  writeFileSync(
    hooks,
    `import { appendFileSync } from 'node:fs';
     export const load = (url, context, next) => (appendFileSync(${JSON.stringify(list)}, url + '\\n'), next(url, context));`,
  );
  writeFileSync(register, `import { register } from 'node:module'; register('./hooks.mjs', import.meta.url);`);
  await installation.cli(args, { env: { ...env, NODE_OPTIONS: `--import=${register}` } });
  const loaded = readFileSync(list, 'utf8').matchAll(/^file:.*?\/(?:node_modules|dist\/joined|dist)\/([^/-]+)/gm);
  return [...new Set([...loaded].map(([, name]) => name))].sort();
}

describe('start-up', () => {
  test('help loads only commander', async () => {
    expect(await modulesLoadedBy(testInstallation(), ['--help'])).toEqual(['cli', 'commander']);
  });

  test('a command that calls the service loads no sandbox or native module', async () => {
    const env = { PROPR_API_URL: (await otherServer()).url };
    const loaded = await modulesLoadedBy(testInstallation(), ['agent', 'list'], env);
    expect(loaded).toEqual(expect.arrayContaining(['contract', 'zod']));
    expect(loaded.join()).not.toMatch(/sandbox|service|api|better|kysely|execa/);
  });
});

describe('wrong usage exits 2 with one sentence', () => {
  test.each([
    [['task', 'lsit'], 'Did you mean list?'],
    [['run', 'Do it'], '--repo'],
    [['run', '--repo', '.', '--max-cost', '1,50', 'Do it'], 'such as 5 or 0.50'],
    [['run', '--repo', '.', '-'], 'The prompt is empty'],
    [['serve', '--port', '70000'], '0 to 65535'],
    [['agent', 'add', 'a', '--type', 'claude', '--env', 'UNSET_NAME'], 'UNSET_NAME is not set'],
    [['agent', 'add', 'a', '--type', 'claude', '--provider-key-env', 'sk-typed-key'], 'That variable is not set'],
    [['agent', 'add', 'a', '--type', 'claude', '--env-from', 'absent.env'], 'absent.env cannot be read'],
    [['repo', 'set', 'a/b', '--forward', 'db:5432'], 'NAME=PORT:HOST:PORT'],
    [['repo', 'secret', 'set', 'a/b', 'NAME=value'], 'Give only the name'],
    [['task', 'create', 'a/b', 'Do it', '--idempotency-key', '✓'], 'only ASCII'],
    [['task', 'get', '..'], 'cannot be ".."'],
  ])('%j', async (args, sentence) => {
    const { url } = await otherServer();
    const result = await commandsOf(testInstallation({ PROPR_API_URL: url })).cli(args);
    expect(result).toMatchObject({ exitCode: 2, stdout: '', stderr: expect.stringContaining(sentence) });
    expect(result.stderr).not.toMatch(/^\s+at /m);
  });
});

test('a service that is down, or something else in its place, is named', async () => {
  const { server, url } = await otherServer();
  const installation = testInstallation({ PROPR_API_URL: url });
  expect((await commandsOf(installation).cli(['task', 'list'])).stderr).toContain(
    'is not one of this Pullwright version',
  );
  await new Promise((closed) => server.close(closed));
  expect(await installation.cli(['task', 'list'])).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining(`does not answer at ${url}; start it with \`pullwright serve\``),
  });
});

test('serve says that its port is taken', async () => {
  const { port } = await otherServer();
  const result = await testInstallation().cli(['serve', '--port', String(port)]);
  expect(result).toMatchObject({ exitCode: 2, stderr: expect.stringContaining(`Port ${port} of 127.0.0.1 is in use`) });
});

test('doctor gives the install command of a missing agent', async () => {
  const { stdout } = await testInstallation().cli(['doctor', '--json']);
  const findings = JSON.parse(stdout);
  expect(findings).toContainEqual(expect.objectContaining({ subject: expect.stringMatching(/git/i), status: 'ok' }));
  expect(stdout).toContain('mistral-vibe');
});

test('the systemd unit keeps odd paths as text, and gives time to save work', async () => {
  const installation = testInstallation();
  const dataDir = join(installation.dir, '50% "off"');
  mkdirSync(dataDir);
  const args = ['service', 'install', '--user', '--print', '--port', '8080'];
  const { stdout } = await installation.cli(args, { env: { PROPR_DATA_DIR: dataDir } });
  expect(stdout.split('\n')).toEqual(
    expect.arrayContaining([
      `Environment="PROPR_DATA_DIR=${installation.dir}/50%% \\"off\\""`,
      expect.stringMatching(/^ExecStart=.*main\.js" "serve" "--port" "8080"$/),
      'KillMode=mixed',
      'TimeoutStopSec=300',
      'WantedBy=default.target',
    ]),
  );
});

test.each([
  ['ta', ['task']],
  ['task l', ['list', 'logs']],
  ['task allow 3f2a --f', ['--for-repo']],
  ['member invite task --role ', ['administrator', 'member']],
  ['member invite Mia --role = a', ['administrator']],
  ['forge connect --url github git', ['github', 'gitea', 'gitlab']],
  ['forge connect gitea ', []],
  ['run --repo ', []],
  ['__', []],
])('Tab after "%s" offers %j', (line, offered) => {
  expect(completions(createProgram(), line.split(' '))).toEqual(offered);
});

test('the script for bash completes through the command', async () => {
  const { dir, env } = testInstallation();
  writeFileSync(join(dir, 'pullwright'), `#!/bin/sh\nexec node '${CLI_PATH}' "$@"\n`, { mode: 0o755 });
  const script = `source <(pullwright completion bash); COMP_WORDS=(pullwright task logs --f); COMP_CWORD=3; _pullwright; echo "$COMPREPLY"`;
  const { stdout } = await execa('bash', ['-c', script], {
    env: { ...env, PATH: `${dir}:${env.PATH}` },
    extendEnv: false,
  });
  expect(stdout).toBe('--follow');
});
