import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, renameSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { isValidBranchName } from '../../../src/adapters/git/names.js';
import { Runner } from '../../../src/adapters/git/runner.js';
import { commitFiles, git, gitEnvironment, makeRepository, writeFiles } from '../../support/git.js';
import { tempDir } from '../../support/temp.js';
import { changed, collect, commitAll, failure, folderOf, service, setup, start } from './setup.js';

test('branch names are judged as git judges them', () => {
  const pieces = fc.constantFrom('a', 'é', '/', '.', '-', '@', '{', '.lock', ' ', '~', '\\', '*', 'HEAD', 'b', '\n');
  const names = fc.array(pieces, { maxLength: 4 }).map((parts) => parts.join(''));
  const dir = tempDir();
  fc.assert(
    fc.property(
      names.filter((name) => name !== '@'),
      (name) => {
        const { status } = spawnSync('git', ['check-ref-format', '--branch', name], { cwd: dir, env: gitEnvironment });
        expect(isValidBranchName(name)).toBe(status === 0);
      },
    ),
    { numRuns: 150 },
  );
});

test('follows a renamed default branch, a rewritten one and a deleted one', async () => {
  const { origin, mirror } = await setup();
  git(origin, 'branch', '-m', 'main/trunk');
  git(origin, 'commit', '--amend', '-m', 'Rewritten');
  expect(await mirror.defaultBranch()).toBe('main/trunk');
  expect(await mirror.fetchBranch('main/trunk')).toBe(git(origin, 'rev-parse', 'HEAD'));
  expect(await mirror.fetchBranch('main')).toBeNull();
  expect(await mirror.fetchBranch('trunk')).toBeNull();
  await expect(mirror.fetchBranch('--upload-pack=x')).rejects.toMatchObject({ code: 'invalid_input' });
});

test("a fork's branch with the name of ours is kept apart", async () => {
  const { origin, mirror, workspace } = await setup();
  const fork = tempDir();
  git(fork, 'clone', origin, '.');
  const head = commitFiles(fork, { 'fork.txt': 'fork' });
  git(fork, 'checkout', '--detach');
  expect(await mirror.fetchBranch('main', { url: fork })).toBe(head);
  const commit = await commitAll(workspace, [head]);
  await workspace.push({ commit, branch: 'main', expectedHead: head, to: { url: fork } });
  expect(git(fork, 'rev-parse', 'main')).toBe(commit);
  expect(await mirror.fetchBranch('main')).toBe(workspace.base);
});

test('a detached, empty, shallow or missing repository gets a clear error', async () => {
  const [detached, empty, shallow] = [makeRepository(), tempDir(), tempDir()];
  commitFiles(detached, { 'b.txt': 'b' });
  git(shallow, 'clone', '--depth=1', `file://${detached}`, '.');
  git(detached, 'checkout', '--detach');
  git(empty, 'init');
  const { host } = service();
  const at = (url) => host.mirror(url, { url });

  await expect(at(detached).defaultBranch()).rejects.toMatchObject(failure('unknown_branch', 'detached'));
  expect(await at(detached).fetchBranch('main')).toBe(git(detached, 'rev-parse', 'main'));
  await expect(at(empty).defaultBranch()).rejects.toMatchObject(failure('unknown_branch', 'first commit'));
  await expect(at(shallow).fetchBranch('main')).rejects.toMatchObject(failure('invalid_input', '--unshallow'));
  await expect(at(tempDir()).fetchBranch('main')).rejects.toMatchObject(failure('git_failed', 'git repository'));
  await expect(at('ext::true').fetchBranch('main')).rejects.toMatchObject(failure('invalid_input', 'not supported'));
});

test('a local repository keeps its files, index, HEAD and owner, and runs no hook', async () => {
  const origin = makeRepository();
  writeFiles(origin, { 'README.md': 'dirty', 'staged.txt': 'staged' });
  git(origin, 'add', 'staged.txt');
  git(origin, 'config', 'receive.denyCurrentBranch', 'updateInstead');
  git(origin, 'config', 'core.hooksPath', join(origin, '.git/hooks'));
  for (const hook of ['pre-receive', 'update', 'post-receive', 'post-update', 'reference-transaction']) {
    writeFileSync(join(origin, '.git/hooks', hook), `#!/bin/sh\ntouch ${origin}/ran`, { mode: 0o755 });
  }
  if (process.getuid() === 0) execFileSync('chown', ['-R', '4321:4321', origin]);
  const state = () => ['README.md', '.git/index', '.git/HEAD'].map((path) => readFileSync(join(origin, path)));
  const before = state();

  const mirror = service().host.mirror('repo', { url: origin });
  const workspace = await start(mirror);
  expect(readdirSync(workspace.path)).toEqual(['README.md']);
  writeFiles(workspace.path, { 'new.txt': 'new' });
  const commit = await commitAll(workspace);
  await workspace.push({ commit, branch: 'work/task', expectedHead: null });
  await expect(workspace.push({ commit, branch: 'main', expectedHead: workspace.base })).rejects.toMatchObject(
    failure('push_rejected', 'switch to another branch'),
  );

  expect(await mirror.fetchBranch('work/task')).toBe(commit);
  expect(state()).toEqual(before);
  expect(existsSync(join(origin, 'ran'))).toBe(false);
  expect(String(execFileSync('find', [origin, '!', '-uid', String(statSync(origin).uid)]))).toBe('');
});

test('eight tasks of two services on one data directory all land, from cold and from warm', async () => {
  const origin = makeRepository();
  const first = service();
  const mirrors = [first, service({}, first.dataDir)].map(({ host }) => host.mirror('repo', { url: origin }));
  for (const round of ['cold', 'warm']) {
    commitFiles(origin, { 'round.txt': round });
    const tasks = Array.from({ length: 8 }, async (_, number) => {
      const [id, mirror] = [`${round}-${number}`, mirrors[number % 2]];
      const workspace = await start(mirror, id);
      writeFiles(workspace.path, { [id]: id });
      await workspace.push({ commit: await commitAll(workspace), branch: id, expectedHead: null });
      await Promise.all([workspace.release(), mirror.unpin(id)]);
      expect(git(origin, 'diff', '--name-only', 'main', id)).toBe(id);
    });
    await Promise.all(tasks);
  }
  expect(readdirSync(folderOf(first.dataDir, 'spare'))).toHaveLength(4);
});

test('the locks of a killed git block nothing', async () => {
  const { origin, host, mirror, workspace, dataDir } = await setup();
  writeFiles(workspace.path, { 'work.txt': 'work' });
  execFileSync('find', [
    dataDir,
    '-type',
    'f',
    '!',
    '-path',
    '*/files/*',
    '-exec',
    'sh',
    '-c',
    ': > "$0.lock"',
    '{}',
    ';',
  ]);
  writeFiles(folderOf(dataDir, 'mirror.git'), { 'packed-refs.lock': '', 'shallow.lock': '' });
  const head = commitFiles(origin, { 'b.txt': 'b' });

  expect(await mirror.fetchBranch('main')).toBe(head);
  const reopened = await host.reopen('repo', { url: origin }, 'task');
  expect(await changed(reopened)).toEqual(['added work.txt']);
  await reopened.restore(head);
  await reopened.release();
  expect(readdirSync((await start(mirror, 'next')).path)).toEqual(['README.md', 'b.txt']);
});

test("a task's second checkout leaves its first alone, and an unfinished one is not held", async () => {
  const { origin, host, mirror, workspace, dataDir } = await setup();
  writeFiles(workspace.path, { 'first.txt': '' });
  const pending = mirror.checkout({ taskId: 'task', commit: workspace.base, branch: 'work' });
  expect(await host.held()).toHaveLength(1);
  writeFiles((await pending).path, { 'second.txt': '' });
  await expect(mirror.checkout({ taskId: 'bad', commit: 'f'.repeat(40), branch: 'work' })).rejects.toThrow();

  const restarted = service({}, dataDir).host;
  const found = [];
  for (const { repositoryId, taskId } of await restarted.held()) {
    const reopened = await restarted.reopen(repositoryId, { url: origin }, taskId);
    found.push(...(await changed(reopened)));
    await reopened.release();
  }
  expect(found).toEqual(['added first.txt', 'added second.txt']);
  expect(await restarted.reopen('repo', { url: origin }, 'task')).toBeNull();
});

test("a pinned base survives collection, and the agent's objects are not in the mirror", async () => {
  const { origin, mirror, workspace, dataDir } = await setup();
  writeFiles(workspace.path, { 'private.txt': 'private' });
  await expect(mirror.treeOf(await commitAll(workspace))).rejects.toMatchObject({ code: 'git_failed' });
  git(origin, 'commit', '--amend', '-m', 'Rewritten');
  await mirror.fetchBranch('main');
  git(folderOf(dataDir, 'mirror.git'), 'gc', '--prune=now');
  expect(await workspace.log(workspace.base, 1)).toHaveLength(1);
  await mirror.unpin('task');
  git(folderOf(dataDir, 'mirror.git'), 'gc', '--prune=now');
  await expect(mirror.treeOf(workspace.base)).rejects.toMatchObject({ code: 'git_failed' });
});

test('tidy removes old spares and the forks of dead processes, and nothing in use', async () => {
  const { host, workspace, dataDir } = await setup();
  const [live, dead, fresh, old] = await Promise.all([1, 2, 3, 4].map(() => workspace.fork(workspace.base)));
  renameSync(dirname(dead.path), dirname(dead.path).replace(/\d+$/, String(spawnSync('true').pid)));
  await Promise.all([fresh.release(), old.release()]);
  const spare = folderOf(dataDir, 'spare');
  const [first, second] = readdirSync(spare);
  renameSync(join(spare, first), join(spare, '1000-old'));

  await host.tidy();
  expect(readdirSync(spare)).toEqual([second]);
  expect(readdirSync(folderOf(dataDir, 'scratch'))).toHaveLength(1);
  expect([existsSync(live.path), existsSync(workspace.path)]).toEqual([true, true]);
});

test('tidy packs a mirror only while it is idle', async () => {
  const { host, origin, mirror, workspace, dataDir } = await setup();
  const store = folderOf(dataDir, 'mirror.git');
  git(store, 'config', 'fetch.unpackLimit', '1');
  git(store, 'config', 'gc.autoPackLimit', '1');
  for (const name of ['a', 'b']) {
    commitFiles(origin, { [name]: name });
    await mirror.fetchBranch('main');
  }
  await host.tidy();
  expect(git(store, 'count-objects', '-v')).toContain('packs: 2');
  await workspace.release();
  await host.tidy();
  expect(git(store, 'count-objects', '-v')).toContain('packs: 1');
});

test('reads files, following links only within the tree', async () => {
  const origin = makeRepository({ 'docs/a b.md': 'text', empty: '' });
  symlinkSync('docs/a b.md', join(origin, 'inside'));
  symlinkSync(join(origin, 'docs/a b.md'), join(origin, 'outside'));
  const commit = commitFiles(origin, {}, 'Subject\n\nBody');
  const mirror = service().host.mirror('repo', { url: origin });
  await mirror.fetchBranch('main');
  const read = async (path) => (await mirror.readFile(commit, path, 4))?.toString();

  expect(await Promise.all(['inside', './docs/a b.md', 'empty'].map(read))).toEqual(['text', 'text', '']);
  for (const path of ['outside', 'docs', 'absent', '../x', '..', '.', '', 'a\nb'])
    expect(await read(path)).toBeUndefined();
  await expect(mirror.readFile(commit, 'inside', 3)).rejects.toMatchObject({ code: 'too_large' });
  expect((await mirror.listFiles(commit))[0]).toMatchObject({ path: 'docs/a b.md', size: 4 });
  const [last, first] = await mirror.log(commit, 5);
  expect(last).toEqual({
    commit,
    parents: [first.commit],
    authorEmail: 'tester@example.com',
    message: 'Subject\n\nBody',
  });
  expect(await text(mirror.diff(first.commit, commit))).toContain('+++ b/inside');
  await expect(text(mirror.diff(commit, 'f'.repeat(40)))).rejects.toMatchObject({ code: 'git_failed' });
});

test('added lines are found in any file, whatever its name, content or attributes', async () => {
  const { workspace } = await setup({ '.gitattributes': '* -diff\n' });
  const line = fc.constantFrom(
    '++ b/x',
    '@@ -1 +9 @@',
    'diff --git a/x b/x',
    'a\rb',
    '\0key',
    'é',
    '',
    '\\ No newline',
  );
  const name = fc.constantFrom('a b', 'tab\t"q"\\', 'ü\n', '\x01', 'plain');
  await fc.assert(
    fc.asyncProperty(name, fc.array(line, { minLength: 1 }), async (path, lines) => {
      writeFiles(workspace.path, { [path]: `${lines.join('\n')}\n` });
      const { tree } = await workspace.snapshot();
      writeFiles(workspace.path, { [path]: null });
      const expected = lines.map((text, index) => ({ path, line: index + 1, text }));
      expect(await collect(workspace.addedLines([workspace.base], tree))).toEqual(expected);
    }),
    { numRuns: 15 },
  );
});

test('a git that hangs is stopped at its deadline', async () => {
  const runner = new Runner({ PATH: process.env.PATH });
  const hanging = runner.bytes(['hang'], { config: { 'alias.hang': '!sleep 600' }, deadlineMs: 50 });
  await expect(hanging).rejects.toMatchObject(failure('git_failed', 'took too long'));
});

test('diagnose reports a missing or old git', async () => {
  const bin = tempDir();
  const findings = () => service({ PATH: bin }).host.diagnose();
  expect(await findings()).toMatchObject([{ status: 'problem', detail: 'git was not found on the PATH.' }]);
  for (const [version, status] of [
    ['2.9.5', 'problem'],
    ['2.34.1', 'ok'],
    ['3.0.0', 'ok'],
  ]) {
    writeFileSync(join(bin, 'git'), `#!/bin/sh\necho git version ${version}`, { mode: 0o755 });
    expect(await findings()).toMatchObject([{ status }]);
  }
});

test('reads in turn stay in step, whatever the ones before them found', async () => {
  const origin = makeRepository({ 'small.txt': 'small', 'large.txt': 'x'.repeat(300_000), 'empty.txt': '' });
  const links = { outside: '../secret', dangling: 'nothing', loop: 'loop', inside: 'small.txt' };
  for (const [name, target] of Object.entries(links)) symlinkSync(target, join(origin, name));
  const mirror = service().host.mirror('repo', { url: origin });
  const first = await mirror.fetchBranch('main');
  expect(await mirror.readFile(first, 'inside', 10)).toBeNull();
  commitFiles(origin, {});
  const commit = await mirror.fetchBase(await mirror.defaultBranch());
  const read = (path, limit = 300_000) =>
    mirror.readFile(commit, path, limit).then(
      (content) => content?.length,
      (error) => error.code,
    );

  const paths = ['outside', 'large.txt', 'dangling', 'empty.txt', 'loop', 'small.txt/below', 'a blob 3', 'inside'];
  expect(await Promise.all([read('large.txt', 10), ...paths.map((path) => read(path))])).toEqual([
    'too_large',
    undefined,
    300_000,
    undefined,
    0,
    undefined,
    undefined,
    undefined,
    5,
  ]);
  expect(await mirror.existing(commit, ['small.txt', '*.txt', 'gone'])).toEqual(['small.txt']);
});
