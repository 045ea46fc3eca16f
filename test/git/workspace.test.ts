import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { git, writeFiles } from '../support/git.js';
import { commitAll, setup, start } from './setup.js';

test('a change goes from checkout to a branch of the remote', async () => {
  const { origin, mirror, workspace, host } = await setup({ 'a.txt': 'a\n', 'src/b.txt': 'b\n' });
  expect(await mirror.defaultBranch()).toBe('main');
  await workspace.enter();
  writeFiles(workspace.path, { 'a.txt': 'new\n', 'src/b.txt': null, 'c.txt': 'c\n' });
  const commit = await commitAll(workspace);
  const fork = await workspace.fork(commit);
  expect(readFileSync(join(fork.path, 'a.txt'), 'utf8')).toBe('new\n');
  expect(await host.held()).toEqual([{ repositoryId: 'repo', taskId: 'task' }]);
  await fork.release();
  await workspace.unbundle(await workspace.bundle([commit], [workspace.base], 1e6));
  await workspace.restore(commit);
  await workspace.push({ commit, branch: 'work/task', expectedHead: null });
  await workspace.release();

  expect(git(origin, 'diff', '--name-status', 'main', 'work/task')).toBe('M\ta.txt\nA\tc.txt\nD\tsrc/b.txt');
  expect(await host.held()).toEqual([]);
  expect(readFileSync(join((await start(mirror, 'next')).path, 'a.txt'), 'utf8')).toBe('a\n');
});
