import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { git, makeRepository, writeFiles } from '../support/git.js';
import { testInstallation } from '../support/service.js';

const run = (repo: string, command: string, ...rest: string[]) => [
  ...['run', '--repo', repo, '--agent-command', command],
  ...rest,
];

test('the result is a new branch off the current one, and the folder stays as it was', async () => {
  const repo = makeRepository();
  git(repo, 'switch', '--quiet', '--create', 'feature');
  writeFiles(repo, { 'staged.txt': 'staged\n', 'README.md': 'edited\n' });
  git(repo, 'add', 'staged.txt');
  const state = () => [git(repo, 'status', '--porcelain=2', '--branch'), readFileSync(join(repo, 'README.md'), 'utf8')];
  const before = state();
  const details = 'détail '.repeat(30_000).trim();

  const { exitCode, stdout, stderr } = await testInstallation().cli(
    run('.', 'cat > prompt.txt; printf "\\033]0;title\\aAll copied\\n"', '--json', '-'),
    { cwd: repo, input: `\ufeffCopy the prompt\r\n\r\n${details}` },
  );

  expect(exitCode, stderr).toBe(0);
  const task = JSON.parse(stdout);
  expect(task).toMatchObject({ state: 'completed', title: 'Copy the prompt', baseBranch: 'feature', error: null });
  expect(git(repo, 'rev-parse', task.branch)).toBe(task.commit);
  expect(git(repo, 'diff', '--name-only', 'feature', task.branch)).toBe('prompt.txt');
  expect(git(repo, 'show', `${task.branch}:prompt.txt`).includes(details)).toBe(true);
  expect(state()).toEqual(before);
  expect(stderr).toMatch(/^ +All copied$/m);
  expect(stderr).not.toContain('\x1b');
});

test.each([
  ['changes nothing', 'true', {}, 3, 'no changes'],
  ['fails', 'exit 9', {}, 1, 'failed'],
  ['fails a check', 'touch new', { '.propr/workflow.yml': 'validation: [test ! -e new]\n' }, 1, 'checks failed'],
])('an agent that %s is no success', async (_, command, files, status, text) => {
  const repo = makeRepository({ 'README.md': '# Sample\n', ...files });
  const { exitCode, stdout, stderr } = await testInstallation().cli(run(repo, command, 'Try'));
  expect(exitCode, stderr).toBe(status);
  expect(stdout).toMatch(new RegExp(`^Status +${text}$`, 'm'));
});

test.each([
  [['--repo', './absent', '--agent-command', 'true'], {}, 'absent'],
  [['--repo', '.', '--agent-command', 'true', '--base', 'absent'], {}, 'absent'],
  [['--repo', '.', '--agent', 'absent'], {}, 'absent'],
  [['--repo', '.', '--agent-command', 'true'], { COMMAND_TIMEOUT_MS: 'soon' }, 'COMMAND_TIMEOUT_MS'],
])('%j with %j exits 2 with one sentence', async (args, env, named) => {
  const { exitCode, stdout, stderr } = await testInstallation(env).cli(['run', ...args, 'Try'], {
    cwd: makeRepository(),
  });
  expect([exitCode, stdout], stderr).toEqual([2, '']);
  expect(stderr.split('\n')).toEqual([expect.stringContaining(named)]);
});

test('Ctrl-C cancels the task, and a retry continues from its files', async () => {
  const installation = testInstallation();
  const repo = makeRepository();
  const command = 'test -e half && exit 0; touch half; echo halfway; sleep 600';
  const running = installation.cli(run(repo, command, '--json', 'Take long'));
  let progress = '';
  running.stderr.on('data', (chunk) => {
    progress += chunk;
  });
  await expect.poll(() => progress).toMatch(/^ +halfway$/m);

  running.kill('SIGINT');
  await expect.poll(() => progress).toContain('saving its files');
  running.kill('SIGINT');

  const { exitCode, stdout } = await running;
  const task = JSON.parse(stdout);
  expect(exitCode).toBe(1);
  expect(task).toMatchObject({ state: 'cancelled', terminalReason: 'cancelled_by_user', commit: null });

  const service = await installation.serve();
  await service.client.addRepository({ source: repo });
  const retried = await service.waitForTask((await service.client.retryTask({ id: task.id })).id);
  expect(git(repo, 'diff', '--name-only', 'main', String(retried.commit))).toBe('half');
});
