import { execFileSync } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { commitFiles, git, writeFiles } from '../../support/git.js';
import { tempDir } from '../../support/temp.js';
import { changed, collect, commitAll, failure, service, setup, start } from './setup.js';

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

const read = async (workspace, tree, path) => (await workspace.readFile(tree, path, 1000))?.toString();

test('a push moves a branch only forward, and only from the expected head', async () => {
  const { origin, workspace } = await setup();
  const { base } = workspace;
  const commitOf = (name, parent) => {
    writeFiles(workspace.path, { [name]: name });
    return commitAll(workspace, [parent]);
  };
  const one = await commitOf('one', base);
  const [two, rival] = [await commitOf('two', one), await commitOf('rival', base)];
  const push = (commit, expectedHead, branch = 'work') => workspace.push({ commit, branch, expectedHead });

  await push(one, null);
  await push(one, null);
  await push(two, one);
  await push(one, null);
  await expect(push(rival, null)).rejects.toMatchObject({ code: 'push_stale' });
  await expect(push(rival, base)).rejects.toMatchObject({ code: 'push_stale' });
  await expect(push(rival, two)).rejects.toMatchObject({ code: 'push_rejected' });
  await expect(push(rival, base, 'deleted')).rejects.toMatchObject({ code: 'push_stale' });
  expect(git(origin, 'rev-parse', 'work')).toBe(two);
});

test('saved work continues in another data directory, with its ignored files still tracked', async () => {
  const { origin, workspace } = await setup({ 'gone.txt': 'gone' });
  writeFiles(workspace.path, { 'out.log': 'kept', 'gone.txt': null });
  await workspace.restore((await workspace.snapshot()).tree);
  writeFiles(workspace.path, { '.gitignore': '*.log\n' });
  const commit = await commitAll(workspace);
  const bundle = await workspace.bundle([commit], [workspace.base], 1e6);
  expect(await workspace.bundle([commit], [workspace.base], bundle.length - 1)).toBeNull();
  await workspace.unbundle(await workspace.bundle([workspace.base], [workspace.base], 1e6));

  const next = await start(service().host.mirror('repo', { url: origin }));
  writeFiles(next.path, { 'stray.txt': '', '.gitignore': 'cache\n', cache: '' });
  await next.unbundle(bundle);
  await next.restore(commit);
  expect(readdirSync(next.path)).toEqual(['.gitignore', 'cache', 'out.log']);
  writeFiles(next.path, { cache: null });
  expect(await changed(next)).toEqual(['added .gitignore', 'deleted gone.txt', 'added out.log']);
  await expect((await setup()).workspace.unbundle(bundle)).rejects.toMatchObject(
    failure('git_failed', 'no longer has'),
  );
});

test("the service's own folders stay out of snapshots, whatever is done to .propr", async () => {
  const { workspace } = await setup();
  const runtime = ['assets/a.png', 'cache/deep/b', '.cache', 'node_modules/c'].map((path) => [`.propr/${path}`, '']);
  writeFiles(workspace.path, { ...Object.fromEntries(runtime), '.propr/cached.yml': '', '.propr/.gitignore': '!*' });
  expect(await changed(workspace)).toEqual(['added .propr/.gitignore', 'added .propr/cached.yml']);
  writeFiles(workspace.path, { '.propr': null });
  symlinkSync(tempDir(), join(workspace.path, '.propr'));
  expect(await changed(workspace)).toEqual(['added .propr']);
});

test('overlay takes the named paths from another tree', async () => {
  const { workspace } = await setup({ a: 'a', b: 'b', 'test/old': 'old', '*': 'star' });
  writeFiles(workspace.path, { a: 'A', b: 'B', 'test/old': null, 'test/né': 'new', '*': 'STAR' });
  const tree = await workspace.overlay(workspace.base, (await workspace.snapshot()).tree, ['*', 'a', 'test', 'absent']);
  expect((await workspace.changes(workspace.base, tree)).map(({ path }) => path)).toEqual([
    '*',
    'a',
    'test/né',
    'test/old',
  ]);
});

async function diverged(files, ourFiles, theirFiles) {
  const { origin, mirror, workspace } = await setup(files);
  const ours = commitFiles(origin, ourFiles);
  git(origin, 'checkout', '-b', 'other', workspace.base);
  const theirs = commitFiles(origin, theirFiles);
  await Promise.all([mirror.fetchBranch('main'), mirror.fetchBranch('other')]);
  return { workspace, ours, theirs };
}

test('a merge follows renames, can be reverted, and adds no line of its own', async () => {
  const lines = '1\n2\n3\n4\n5\n';
  const { workspace, ours, theirs } = await diverged({ a: lines }, { a: null, b: `0\n${lines}` }, { a: `${lines}6\n` });
  const { tree, conflicts } = await workspace.merge({ ours, theirs });
  expect([conflicts, await read(workspace, tree, 'b')]).toEqual([[], `0\n${lines}6\n`]);
  expect(await workspace.mergeBase(ours, theirs)).toBe(workspace.base);
  expect(await collect(workspace.addedLines([ours], tree))).toEqual([{ path: 'b', line: 7, text: '6' }]);
  expect(await collect(workspace.addedLines([ours, theirs], tree))).toEqual([]);
  const reverted = await workspace.merge({ ours: tree, theirs: workspace.base, base: theirs });
  expect(reverted).toEqual({ tree: await workspace.treeOf(ours), conflicts: [] });
});

test('a conflicted merge keeps the content of both sides', async () => {
  const { workspace, ours, theirs } = await diverged(
    { text: 'base\n', edited: 'base one\n' },
    { text: 'ours\n', edited: 'edited\n', place: 'file\n' },
    { text: 'theirs\n', edited: null, 'place/inside': 'inside\n' },
  );
  const { tree, conflicts } = await workspace.merge({ ours, theirs });
  expect(conflicts).toEqual(expect.arrayContaining(['edited', 'text', 'place~ours']));
  expect(
    await Promise.all(['text', 'edited', 'place~ours', 'place/inside'].map((path) => read(workspace, tree, path))),
  ).toEqual(['<<<<<<< ours\nours\n=======\ntheirs\n>>>>>>> theirs\n', 'edited\n', 'file\n', 'inside\n']);
});

test.each(['path', 'text'])('commits are signed with a key given as %s, and snapshots are not', async (form) => {
  const key = join(tempDir(), 'key');
  execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', key]);
  writeFileSync(`${key}.allowed`, `bot@example.com ${readFileSync(`${key}.pub`)}`);
  const { origin, host, workspace } = await setup(undefined, {
    PROPR_SIGNING_KEY: form === 'path' ? key : readFileSync(key, 'utf8').replaceAll('\n', '\r\n'),
    PROPR_GIT_NAME: 'Zoë Bot',
    PROPR_GIT_EMAIL: 'bot@example.com',
  });
  const { tree } = await workspace.snapshot();
  const signed = await workspace.commit({ tree, parents: [workspace.base], message: '--signed\0' });
  const commit = await workspace.commit({ tree, parents: [signed], message: 'Saved', snapshot: true });
  await workspace.push({ commit, branch: 'work', expectedHead: null });

  const log = git(
    origin,
    '-c',
    `gpg.ssh.allowedSignersFile=${key}.allowed`,
    'log',
    '-2',
    '--format=%G? %an %s',
    'work',
  );
  expect(log).toBe('N Zoë Bot Saved\nG Zoë Bot --signed');
  expect(await host.diagnose()).toMatchObject([{ status: 'ok' }, { status: 'ok' }]);
});

test('a signing key with a passphrase is reported, without a prompt', async () => {
  const key = join(tempDir(), 'key');
  execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-a', '1', '-N', 'passphrase', '-f', key]);
  const [, finding] = await service({ PROPR_SIGNING_KEY: key }).host.diagnose();
  expect(finding).toMatchObject({ status: 'problem', remedy: expect.stringContaining('no passphrase') });
});

test("a local repository's submodule is mounted, but never through a link", async () => {
  const { origin, mirror } = await setup();
  const library = (await setup({ 'lib.txt': 'library' })).origin;
  git(origin, '-c', 'protocol.file.allow=always', 'submodule', 'add', library, 'vendor/lib');
  commitFiles(origin, {});
  const workspace = await start(mirror, 'next');
  const [, mount] = await workspace.enter();
  expect(readdirSync(mount.source)).toEqual(['lib.txt']);

  const elsewhere = tempDir();
  mkdirSync(join(elsewhere, 'lib'));
  writeFiles(workspace.path, { vendor: null });
  symlinkSync(elsewhere, join(workspace.path, 'vendor'));
  expect(await workspace.enter()).toHaveLength(1);
});
