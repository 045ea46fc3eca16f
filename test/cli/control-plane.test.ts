import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { completions } from '../../src/cli/commands/completion.js';
import { createProgram } from '../../src/cli/program.js';
import { Browser, openEvents } from '../support/api.js';
import { CLI_PATH, testInstallation, testService } from '../support/service.js';

test('from the first start to a member who reads a change', async () => {
  const service = await testService();
  const task = await service.waitForTask((await service.client.runSample({})).id);
  const link = await service.cli(['member', 'invite', 'Mia', '--repo', task.repository]);
  const browser = new Browser(service.url);
  await browser.redeem(link.stdout);
  const env = { PROPR_API_TOKEN: (await browser.call('POST', '/api/tokens', { name: 'laptop' })).body.secret };

  const [diff, status, audit] = await Promise.all([
    service.cli(['task', 'diff', task.id.slice(0, 8)], { env }),
    service.cli(['status'], { env }),
    service.cli(['audit'], { env }),
  ]);
  expect(diff.stdout).toMatch(/^diff --git.*\n\+/s);
  expect(status.stdout).toContain('0 running, 0 waiting, 0 queued. Spent today: $0.00.');
  expect(audit).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('ask an administrator') });
  expect(await service.json(['member', 'update', 'mia', '--repo', ''])).toMatchObject({ repositoryIds: [] });
  const allowed = await service.json(['task', 'allow', task.id, 'api.example.com', '--for-repo']);
  expect(allowed.events.at(-1).type).toBe('network.approved');

  const stream = await openEvents(`${service.url}/api/events`, service.token);
  const { stdout, exitCode } = await service.stop();
  await stream.ended;
  expect([exitCode, stdout]).toEqual([0, expect.stringContaining(`within an hour: ${service.url}/sign-in#`)]);
});

test.each([
  ['ta', ['task']],
  ['task l', ['list', 'logs']],
  ['task allow 3f2a --f', ['--for-repo']],
  ['member invite task --role ', ['administrator', 'member']],
  ['member invite Mia --role = a', ['administrator']],
  ['forge connect --url github git', ['github', 'gitea']],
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
