import { appendFileSync, existsSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { init } from '../../../src/app/cli/actions/init.js';
import { scripts } from '../../engine/detect/sources.js';
import { commitFiles, makeRepository, writeFiles } from '../../support/git.js';
import { testInstance } from '../../support/instance.js';
import { tempDir } from '../../support/temp.js';

function quietly() {
  const spies = [process.stdout, process.stderr].map((stream) =>
    vi.spyOn(stream, 'write').mockImplementation((_text, done?) => done?.() ?? true),
  );
  onTestFinished(() => {
    for (const spy of spies) spy.mockRestore();
  });
}

test('init replaces a file only when told to, and writes through no link', async () => {
  quietly();
  const repo = makeRepository({ 'sub/go.mod': '' });
  const [path, elsewhere] = [join(repo, '.propr/workflow.yml'), tempDir()];
  await init(repo, { print: true });
  expect(existsSync(path)).toBe(false);
  writeFiles(repo, { '.propr/workflow.yml': 'mine' });
  await expect(init(repo, {})).rejects.toThrow(/exists.*--force/);
  expect(readFileSync(path, 'utf8')).toBe('mine');
  await init(join(repo, 'sub'), { force: true });
  expect(readFileSync(path, 'utf8')).toContain('go test');

  writeFiles(repo, { '.propr': null });
  symlinkSync(elsewhere, join(repo, '.propr'));
  await expect(init(repo, { force: true })).rejects.toThrow('is not a folder');
  await expect(init(elsewhere, {})).rejects.toThrow('name a git checkout');
});

test("what init wrote proves a change, whatever the project's folder is called", async () => {
  quietly();
  const repo = makeRepository({
    "-it's $(an) app/package.json": scripts({ test: 'test -f ../done' }),
    '.husky/pre-commit': 'test ! -f done\necho unreachable\n',
  });
  await init(repo, {});
  appendFileSync(join(repo, '.propr/workflow.yml'), 'limits: {max_repair_rounds: 0}');
  commitFiles(repo, {});
  const task = await (await testInstance()).run(repo, { command: 'touch done' });
  expect(task.proof.checks).toMatchObject([{ exitCode: 0 }, { exitCode: 1, output: '' }]);
});
