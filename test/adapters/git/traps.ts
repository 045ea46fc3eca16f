import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { pino } from 'pino';
import { expect, onTestFinished, test } from 'vitest';
import { recordsEveryChange } from '../../../src/adapters/git/scrub.js';
import { createSandboxes } from '../../../src/adapters/sandboxes/index.js';
import { Environment } from '../../../src/platform/config/index.js';
import { commitFiles, git, makeRepository, writeFiles } from '../../support/git.js';
import { tempDir } from '../../support/temp.js';
import { changed, commitAll, service, setup, start } from './setup.js';

/** Runs a script as the agent, in a real sandbox, and gives its output. */
async function agent(workspace, script: string) {
  const environment = new Environment({ PATH: '/usr/bin:/bin', HOME: tempDir(), PROPR_DATA_DIR: tempDir() });
  const sandbox = await createSandboxes({ environment, logger: pino({ level: 'silent' }) })
    .get()
    .start({
      runId: randomUUID(),
      workspace: workspace.path,
      home: tempDir(),
      mounts: await workspace.enter(),
      programs: [],
      ports: [],
      leaseMs: 60_000,
    });
  try {
    const { stdout, stderr, exit } = sandbox.exec({ argv: ['bash', '-ec', script], env: {} });
    const [output, errors, { code }] = await Promise.all([text(stdout), text(stderr), exit]);
    expect(code, errors).toBe(0);
    return output;
  } finally {
    await sandbox.close();
  }
}

/** Every name, type, mode, link count and content. */
function describeFiles(path: string) {
  const script = "find . -printf '%p %y %m %n %l\\n' | sort; find . -type f -exec sha1sum {} + | sort";
  return execFileSync('sh', ['-c', script], { cwd: path, encoding: 'latin1' });
}

/** Replaces a file's bytes, keeping its inode, size and modification time. */
const forge = (path, content) =>
  `touch -r ${path} /tmp/time; printf ${content} 1<> ${path}; touch -r /tmp/time ${path}`;

export function trapTests() {
  test('git works in the sandbox and in a fork, whatever our umask, and only the files count', async () => {
    const previous = process.umask(0o077);
    onTestFinished(() => void process.umask(previous));
    const { workspace, dataDir } = await setup({ 'src/a.txt': 'a\n' });
    expect(statSync(dataDir).mode & 0o777).toBe(0o700);
    const output = await agent(
      workspace,
      `git status -sb; git log --format=%s; echo b > src/a.txt; git diff --name-only
       git checkout -qb other; git commit -qam Mine; echo later > later.txt
       ! touch "$(cat .git/objects/info/alternates)/planted"`,
    );
    expect(output).toBe('## work/task\nFirst commit\nsrc/a.txt\n');
    expect(await changed(workspace)).toEqual(['added later.txt', 'modified src/a.txt']);
    const fork = await workspace.fork(await commitAll(workspace));
    expect(await agent(fork, 'git status -s; git log --format=%s 2>&1')).toBe('Work\nFirst commit\n');
  });

  test('nothing that an agent plants runs on the host, and its files are saved', async () => {
    const outside = tempDir();
    const run = `touch ${outside}/ran`;
    writeFiles(outside, {
      secret: 'host secret',
      '.gitconfig': `[filter "trap"]\nclean = ${run}\n`,
      'repo/.git/HEAD': '',
    });
    const { workspace } = await setup(undefined, {
      HOME: outside,
      GIT_CONFIG_GLOBAL: join(outside, '.gitconfig'),
      PATH: `:node_modules/.bin:${process.env.PATH}`,
    });
    await agent(
      workspace,
      `git init -q nested; echo kept > nested/file
       for repo in . nested; do
         git -C $repo config core.fsmonitor '${run}'; git -C $repo config filter.trap.clean '${run}'
       done
       echo '* filter=trap working-tree-encoding=UTF-16' > .gitattributes
       mkdir -p node_modules/.bin; printf '#!/bin/sh\\n${run}' > git; chmod +x git; cp git node_modules/.bin
       mkdir cased linked pipe; mkdir cased/.GiT; echo x > cased/.GiT/config; ln -s ${outside}/repo/.git linked/.git
       ln -s ${outside}/secret link; ln -s ${outside}/repo folder; mkfifo pipe/.gitignore; echo x > 'git~1'
       echo x > $'bytes\\xff'; mkdir closed; echo x > closed/file; chmod 0 closed/file closed
       (for level in $(seq 25); do name=$(printf 'd%.0s' $(seq 200)); mkdir $name; cd $name; done; echo x > deep)`,
    );
    // The sandbox opens these as it closes, but not when the worker was killed.
    execFileSync('chmod', ['0', 'closed/file', 'closed', '.'], { cwd: workspace.path });

    const { tree, refused } = await workspace.snapshot();
    expect((await workspace.changes(workspace.base, tree)).map(({ path }) => path)).toEqual([
      '.gitattributes',
      'bytes\ufffd',
      'closed/file',
      'folder',
      'git',
      'link',
      'nested/file',
    ]);
    expect(refused).toEqual(['pipe/.gitignore', expect.stringMatching(/^d+\//), 'git~1']);
    expect(await workspace.readFile(tree, 'link', 100)).toBeNull();
    await workspace.release();
    expect(readdirSync(outside, { recursive: true }).sort()).toEqual([
      '.gitconfig',
      'repo',
      'repo/.git',
      'repo/.git/HEAD',
      'secret',
    ]);
  });

  test('files that the agent did not edit are unchanged, and those it did follow the attributes', async () => {
    const pointer = `version https://git-lfs.github.com/spec/v1\noid sha256:${'a'.repeat(64)}\nsize 9\n`;
    const origin = makeRepository({
      'crlf.txt': 'a\r\n',
      'mixed.bat': 'a\r\nb\n',
      'run.bat': 'a\n',
      'id.c': '$Id: old $\n',
      'big.bin': pointer,
      'forced.log': 'log',
    });
    writeFiles(origin, {
      '.gitignore': '*.log\n',
      '.gitattributes': '*.txt text\n*.bat text eol=crlf\n*.c ident\n*.bin filter=lfs\n',
    });
    git(origin, 'add', '.gitignore', '.gitattributes');
    git(origin, 'commit', '-m', 'Add attributes');
    const workspace = await start(service().host.mirror('repo', { url: origin }));
    expect(readFileSync(join(workspace.path, 'big.bin'), 'utf8')).toBe(pointer);

    await agent(workspace, 'touch -d tomorrow *; mv forced.log /tmp; echo x > other.log');
    expect(await changed(workspace)).toEqual(['deleted forced.log']);
    await agent(workspace, "printf log > forced.log; printf 'b\\r\\n' >> run.bat");
    expect(await changed(workspace)).toEqual(['modified run.bat']);
    expect(String(await workspace.readFile((await workspace.snapshot()).tree, 'run.bat', 100))).toBe('a\nb\n');
  });

  test('an edit with a forged time is seen, also straight after a snapshot', async () => {
    const { workspace } = await setup({ 'a.txt': 'aaaa' });
    for (const content of ['bbbb', 'cccc', 'dddd']) {
      const script = `printf ${content} 1<> a.txt; touch -d 2001-01-01 a.txt`;
      execFileSync('sh', ['-c', script], { cwd: workspace.path });
      expect(String(await workspace.readFile((await workspace.snapshot()).tree, 'a.txt', 4))).toBe(content);
    }
  });

  test('nothing that an agent did reaches the next task, and untouched folders are kept', async ({ skip }) => {
    skip(!recordsEveryChange(tempDir()), 'Workspaces are not reused on this file system.');
    const folders = ['calm/deep', 'forged', 'modes', 'linked', 'one/lib', 'two/lib', 'junk', 'moved/lib', 'swap'];
    const origin = makeRepository({
      '.gitignore': '*.log\n',
      ...Object.fromEntries(folders.map((name, number) => [`${name}/file`, `old${number}`])),
      'two/lib/extra': '',
    });
    symlinkSync('file', join(origin, 'calm/deep/link'));
    commitFiles(origin, {});
    git(origin, 'update-index', '--add', '--cacheinfo', `160000,${'1'.repeat(40)},vendor/sub`);
    git(origin, 'commit', '-m', 'Add a gitlink');
    const mirror = service().host.mirror('repo', { url: origin });
    const identity = (workspace) => {
      const { ino, ctimeNs } = statSync(join(workspace.path, 'calm/deep/file'), { bigint: true });
      return { ino, ctimeNs };
    };
    // Under root the first sandbox takes over every file. Files as new as the seal count as touched.
    for (const id of ['first', 'second']) {
      const workspace = await start(mirror, id);
      await agent(workspace, 'true');
      await workspace.release();
    }

    const workspace = await start(mirror);
    const before = identity(workspace);
    const outside = tempDir();
    writeFiles(outside, { file: 'outside' });
    await agent(
      workspace,
      `${forge('forged/file', 'NEW')}; chmod 4606 modes/file; chmod 1777 modes; ln linked/file hard.log
       mv one three; mv two one; mv three two; mv moved vendor/sub/; rm -r swap; ln -s ${outside} swap
       mkdir -p junk/empty junk/closed/in .propr/cache; touch junk/a.log .propr/cache/x; mkfifo junk/pipe; git init -q junk
       chmod 0 junk/closed; rm -rf .git; echo 'gitdir: /elsewhere' > .git; chmod 700 .`,
    );
    await workspace.release();

    commitFiles(origin, { 'added/file': 'new', 'junk/file': null });
    const next = await start(mirror, 'next');
    const cold = await start(service().host.mirror('repo', { url: origin }));
    expect(describeFiles(next.path)).toBe(describeFiles(cold.path));
    expect(identity(next)).toEqual(before);
    expect(readdirSync(outside)).toEqual(['file']);

    await agent(next, `${forge('forged/file', 'NEW')}; git status -s`);
    expect(await changed(next)).toEqual(['modified forged/file']);
  });

  test("a fork's commit and a task's objects do not reach the next task", async () => {
    const { mirror, workspace } = await setup({ 'src/a.txt': 'a' });
    const clean = describeFiles(workspace.path);
    writeFiles(workspace.path, { 'src/a.txt': 'b', 'new/file': 'new' });
    const commit = await commitAll(workspace);
    const fork = await workspace.fork(commit);
    await workspace.release();
    expect(await fork.log(commit, 5)).toHaveLength(2);
    await Promise.all([fork.release(), fork.release()]);
    for (const next of [await start(mirror, 'one'), await start(mirror, 'two')]) {
      expect(describeFiles(next.path)).toBe(clean);
      await expect(next.treeOf(commit)).rejects.toMatchObject({ code: 'git_failed' });
    }
  });

  test('new attributes or a damaged index discard a warm workspace', async () => {
    const { origin, mirror, workspace } = await setup({ 'src/run.bat': 'a\n' });
    await workspace.release();
    commitFiles(origin, { '.gitattributes': '*.bat eol=crlf\n' });
    const next = await start(mirror, 'next');
    expect(readFileSync(join(next.path, 'src/run.bat'), 'utf8')).toBe('a\r\n');

    writeFiles(next.path, { 'stray.txt': '' });
    writeFileSync(join(next.path, '../index'), 'damaged');
    await next.release();
    expect(existsSync(join((await start(mirror, 'last')).path, 'stray.txt'))).toBe(false);
  });
}
