import { execSync } from 'node:child_process';
import { mkdirSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { startModelServer } from '../support/model-server.js';
import { testInstallation } from '../support/service.js';

test('the demo fixes the sample with no key, shows the diff and leaves nothing behind', async () => {
  const installation = testInstallation({ PROPR_DATA_DIR: undefined });
  const TMPDIR = join(installation.dir, 'tmp');
  mkdirSync(TMPDIR);

  const { exitCode, stdout, stderr } = await installation.cli(['demo'], { env: { TMPDIR } });

  expect(exitCode, stderr).toBe(0);
  expect(stderr).toContain('scripted stand-in');
  expect(stdout).toMatch(/^node --test .* 1 failed, 1 passed +2 passed$/m);
  expect(stdout).toContain('--- a/bill.js\n+++ b/bill.js\n@@');
  expect(stdout).toContain('\n-  const share = Math.round(cents / people);');
  const [, command] = /Next, in a repository of your own: (.+) run --repo/.exec(stderr);
  const env = { PATH: `${dirname(process.execPath)}:/usr/bin:/bin` };
  expect(execSync(`${command} run --help`, { cwd: '/', env, encoding: 'utf8' })).toContain('--repo');
  expect([...readdirSync(TMPDIR), ...readdirSync(installation.home)]).toEqual([]);
});

test('with --agent, the real CLI does the work, and a fix that leaves the test failing is not done', async () => {
  const model = await startModelServer([{ run: 'sed -i s/round/ceil/ bill.js' }, { say: 'All tests pass.' }]);
  onTestFinished(() => model.close());

  const { exitCode, stdout, stderr } = await testInstallation(model.env).cli(['demo', '--agent', 'claude', '--json']);

  expect(exitCode, stderr).toBe(4);
  expect(JSON.parse(stdout)).toMatchObject({
    agent: 'claude',
    concerns: [{ kind: 'already_failing' }],
    diff: expect.stringContaining('+  const share = Math.ceil(cents / people);'),
  });
});
