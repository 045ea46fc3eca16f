import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { writeFiles } from '../../support/git.js';
import { tempDir } from '../../support/temp.js';
import { setup } from './setup.js';

const LIMIT = 100_000;

test("a running agent's files give the tree that they would give at the end, and are left as they are", async () => {
  const { workspace } = await setup({
    '.gitignore': 'deps/\n*.log\n',
    'deps/tracked': '1',
    'one/file': 'one',
    'two/file': 'two',
    gone: 'x',
    'node_modules/a/index.js': 'x',
  });
  await workspace.enter();
  const agent = (line: string) => execFileSync('sh', ['-c', line], { cwd: workspace.path });
  expect(await workspace.liveTree(LIMIT)).toBe(await workspace.treeOf(workspace.base));

  writeFiles(workspace.path, { 'deps/big': 'x'.repeat(2 * LIMIT), 'deps/tracked': '2', ':odd *': '', 'a.log': '' });
  writeFiles(workspace.path, { 'new/.gitignore': 'out/', 'new/out/big': 'x'.repeat(2 * LIMIT), 'new/.git/config': '' });
  writeFiles(workspace.path, { 'web/node_modules/big': 'x'.repeat(2 * LIMIT), 'node_modules/a/node_modules/b': '' });
  agent(
    'mv one three; mv two one; rm gone; mkdir gone; ln -s /etc gone/link; chmod 4755 one/file; mkfifo three/.gitignore',
  );
  const live = await workspace.liveTree(LIMIT);
  expect(['.git', 'new/.git', 'three/.gitignore'].every((path) => existsSync(join(workspace.path, path)))).toBe(true);

  writeFiles(workspace.path, { 'too-big': 'x'.repeat(2 * LIMIT) });
  expect(await workspace.liveTree(LIMIT)).toBeNull();
  agent('rm too-big');
  expect(await workspace.liveTree(LIMIT)).toBe(live);
  expect((await workspace.snapshot()).tree).toBe(live);
});

test('a folder that keeps turning into a link never leads out of the workspace', async () => {
  const { workspace } = await setup({ 'folder/inner/file': 'ours' });
  const outside = tempDir();
  writeFiles(outside, { 'inner/file': 'of the host', 'inner/more': 'of the host' });
  const swap = `const fs = require('fs'); fs.symlinkSync(process.argv[1], 'link'); console.log();
    for (;;) for (const name of ['folder', 'link']) { fs.renameSync(name, 'swap'); fs.renameSync('swap', name);
      fs.renameSync('folder', 'away'); fs.renameSync('link', 'folder'); fs.renameSync('folder', 'link'); fs.renameSync('away', 'folder'); }`;
  const agent = spawn(process.execPath, ['-e', swap, outside], { cwd: workspace.path });
  onTestFinished(async () => void (agent.kill() && (await once(agent, 'exit'))));
  await once(agent.stdout, 'data');
  for (let pass = 0; pass < 10; pass++) {
    const tree = await workspace.liveTree(LIMIT);
    const files = (await workspace.listFiles(tree)).filter(({ path }) => path.includes('/'));
    expect(files.filter(({ size }) => size !== 'ours'.length)).toEqual([]);
  }
});
