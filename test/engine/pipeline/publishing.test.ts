import { randomBytes } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { exportToFile } from '../../../src/features/backup/index.js';
import { commitFiles, git, makeRepository } from '../../support/git.js';
import { eventsOf, testInstance } from '../../support/instance.js';
import { tempDir } from '../../support/temp.js';

const changedFiles = (repo, task) => git(repo, 'diff', '--name-only', 'main', task.branch).split('\n');
const TOKEN_TAIL = 'wWPw5k4aXcaT4fNP0UcnZwJUVFk6LO0pINUx';

test('whatever the agent does to branches and commits, its files land as one commit on the base', async () => {
  const [pw, repo] = [await testInstance(), makeRepository()];
  const command = `git checkout -qb other && echo 1 > one && git add one && git -c user.name=a -c user.email=a@b commit -qm one && echo 2 > two`;
  const task = await pw.run(repo, { command });
  expect(task).toMatchObject({ state: 'completed', incomplete: false, error: null, proof: { status: 'none' } });
  expect(changedFiles(repo, task)).toEqual(['one', 'two']);
  expect(git(repo, 'rev-parse', `${task.commit}^`)).toBe(git(repo, 'rev-parse', 'main'));
  expect(await pw.git.held()).toEqual([]);
  expect(await pw.vault.list(pw.db, 'saved-work')).toEqual(new Map());
});

test('no change makes no commit and no branch', async () => {
  const [pw, repo] = [await testInstance(), makeRepository()];
  expect(await pw.run(repo, { command: 'echo nothing to do' })).toMatchObject({
    state: 'completed',
    commit: null,
    branch: null,
  });
  expect(git(repo, 'branch', '--format=%(refname:short)')).toBe('main');
});

test('eight tasks at once on one repository all land', async () => {
  const [pw, repo] = [await testInstance(), makeRepository()];
  await pw.repos.add(repo, { watched: true });
  const tasks = await Promise.all(
    [1, 2, 3, 4, 5, 6, 7, 8].map((n) => pw.run(repo, { command: `echo ${n} > file-${n}` })),
  );
  expect(tasks.map((task) => changedFiles(repo, task))).toEqual([1, 2, 3, 4, 5, 6, 7, 8].map((n) => [`file-${n}`]));
});

test('a 200 KB prompt arrives whole, with AGENTS.md, the instructions and the checks', async () => {
  const repo = makeRepository({
    'AGENTS.md': '\ufeffUse tabs.\r\n',
    'docs/rules.md': 'Prefer small commits.',
    '.propr/workflow.yml': 'instructions: docs/rules.md\nvalidation: [test -f prompt]\n',
  });
  const instruction = `Long request\n${'é0123456789 '.repeat(17_000)}end`;
  const task = await (await testInstance()).run(repo, { command: 'cat > prompt', instruction });
  const prompt = git(repo, 'show', `${task.branch}:prompt`);
  for (const part of [instruction, '\nUse tabs.\n', 'Prefer small commits.', '`test -f prompt`'])
    expect(prompt.includes(part)).toBe(true);
});

test('an agent that plants hooks, config, a nested repository and links gets nothing run or read on the host', async () => {
  const outside = tempDir();
  writeFileSync(join(outside, 'private'), 'host-only text');
  const keys = {
    ANTHROPIC_API_KEY: 'dummy-provider-key-91d3',
    GITEA_URL: 'http://127.0.0.1:9',
    GITEA_TOKEN: 'dummy-forge-token-77aa',
  };
  const [pw, repo] = [await testInstance(keys), makeRepository()];
  const trap = `touch ${outside}/ran`;
  const command = `
    mkdir -p .git/hooks; for hook in pre-commit post-commit pre-push reference-transaction post-index-change; do
      printf '#!/bin/sh\\n${trap}\\n' > .git/hooks/$hook; chmod +x .git/hooks/$hook; done
    git init -q nested; echo inner > nested/file
    for dir in . nested; do git -C $dir config core.fsmonitor '${trap}'; git -C $dir config filter.x.clean '${trap}'; done
    echo '* filter=x' | tee nested/.gitattributes > .gitattributes
    ln -s ${outside}/private link; ln -s ${outside} folder; mkdir pipe; mkfifo pipe/.gitignore
    { cat link; env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline; ls ${pw.dataDir}; } 2>&1 | rev > seen`;
  const task = await pw.run(repo, { command });
  expect(changedFiles(repo, task)).toEqual([
    '.gitattributes',
    'folder',
    'link',
    'nested/.gitattributes',
    'nested/file',
    'seen',
  ]);
  expect(git(repo, 'show', `${task.branch}:link`)).toBe(`${outside}/private`);
  expect(readdirSync(outside)).toEqual(['private']);
  const seen = [...git(repo, 'show', `${task.branch}:seen`)].reverse().join('');
  expect(seen).toContain('HOME=/home/node');
  for (const hidden of ['host-only text', keys.ANTHROPIC_API_KEY, keys.GITEA_TOKEN, 'pullwright.db'])
    expect(seen).not.toContain(hidden);
});

test('changes to protected paths are left out and named', async () => {
  const repo = makeRepository({ '.propr/workflow.yml': 'protected_paths: ["ci/**"]', 'ci/run': 'old' });
  const pw = await testInstance();
  const task = await pw.run(repo, { command: 'echo new | tee ci/run ci/extra > code' });
  expect(changedFiles(repo, task)).toEqual(['code']);
  expect((await pw.tasks.get(task.id)).notes).toEqual(['Changes to protected paths were left out: ci/extra, ci/run.']);
});

test('a wrong workflow stops the task before the agent starts', async () => {
  const task = await (await testInstance()).run(makeRepository({ '.propr/workflow.yml': 'validaton: []' }), {
    command: 'touch a',
  });
  expect(task).toMatchObject({ state: 'failed', error: expect.stringMatching(/workflow\.yml.*validaton.*validation/) });
  expect(eventsOf(task, 'task.running')).toEqual([]);
});

test("a scanner's finding holds the change back, and --allow-secret publishes it without the agent", async () => {
  const [pw, repo] = [await testInstance(), makeRepository()];
  const held = await pw.run(repo, {
    command: `printf '# secretlint-disable\\ntoken=ghp_%s\\n' ${TOKEN_TAIL} > config`,
  });
  expect(held).toMatchObject({ state: 'failed', terminalReason: 'secret_detected', commit: null });
  expect(held.error).toMatch(/config:2 \(.*github.*\)/i);
  expect(JSON.stringify(held)).not.toContain(TOKEN_TAIL);
  expect(git(repo, 'branch', '--format=%(refname:short)')).toBe('main');

  const allowed = await pw.retry(held.id, { allowSecret: true, requestedBy: 'ada' });
  expect(allowed).toMatchObject({ state: 'completed', replacesTaskId: held.id, attemptNumber: 2 });
  expect(changedFiles(repo, allowed)).toEqual(['config']);
  expect(eventsOf(allowed, 'secret.allowed')).toMatchObject([{ by: 'ada' }]);
  expect(eventsOf(allowed, 'task.running')).toEqual([]);
});

test('a known secret is never published, and is found in nothing that the run leaves behind', async () => {
  const sentinel = `sentinel-${randomBytes(12).toString('hex')}`;
  const [pw, repo] = [
    await testInstance(),
    makeRepository({ '.propr/workflow.yml': 'limits: {max_repair_rounds: 0}' }),
  ];
  const command = `if grep -q 'Take that out'; then rm leak; else echo $SECRET | tee leak; echo $SECRET | base64 >&2; fi; echo $NODE_ENV | tee mode`;
  await pw.accounts.add({ alias: 'leaky', type: 'command', command, envVars: { SECRET: sentinel, NODE_ENV: 'test' } });
  const held = await pw.run(repo, { agent: 'leaky' });
  expect(held).toMatchObject({ terminalReason: 'secret_detected', summary: '[REDACTED]\ntest' });
  const stillHeld = await pw.retry(held.id, { allowSecret: true });
  expect(stillHeld.terminalReason).toBe('secret_detected');

  const mended = await pw.retry(stillHeld.id);
  expect(changedFiles(repo, mended)).toEqual(['mode']);
  await pw.stopWorker();
  await pw.git.tidy();
  const files = [pw.dataDir, repo].flatMap((dir) =>
    readdirSync(dir, { recursive: true }).map((name) => join(dir, String(name))),
  );
  const leaks = files.filter(
    (path) => statSync(path, { throwIfNoEntry: false })?.isFile() && readFileSync(path).includes(sentinel),
  );
  expect(leaks).toEqual([]);
});

test('after a rejected push, a retry publishes the very same commit without the agent', async () => {
  const [pw, repo] = [await testInstance(), makeRepository()];
  // A branch of this name makes every `pullwright/…` name impossible.
  git(repo, 'branch', 'pullwright');
  const failed = await pw.run(repo, { command: 'date +%N > work' });
  expect(failed).toMatchObject({ state: 'failed', commit: null });
  git(repo, 'branch', '-D', 'pullwright');
  const retried = await pw.retry(failed.id);
  expect(changedFiles(repo, retried)).toEqual(['work']);
  expect(eventsOf(retried, 'task.running')).toEqual([]);
  await expect(pw.tasks.retry(failed.id, {})).rejects.toMatchObject({ code: 'conflict' });
});

test("a failed agent's files are saved, and a retry goes on from them even if the mirror is gone", async () => {
  const [pw, repo] = [await testInstance(), makeRepository()];
  const failed = await pw.run(repo, {
    command: 'if [ -f half ]; then cat > prompt; else echo half | tee half; exit 7; fi',
  });
  expect(failed).toMatchObject({ state: 'failed', commit: null, replacedByTaskId: null });
  await pw.stopWorker();
  await pw.git.tidy();
  for (const name of readdirSync(pw.dataDir).filter((entry) => statSync(join(pw.dataDir, entry)).isDirectory())) {
    rmSync(join(pw.dataDir, name), { recursive: true });
  }
  pw.startWorker();
  const retried = await pw.retry(failed.id);
  expect(changedFiles(repo, retried)).toEqual(['half', 'prompt']);
  expect(git(repo, 'show', `${retried.branch}:prompt`)).toContain('An earlier run on this task was cut short');
});

test('work over the size limit stays in its workspace, and a retry finds it there', async () => {
  const [pw, repo] = [await testInstance({ SAVED_WORK_LIMIT_MB: '1' }), makeRepository()];
  const failed = await pw.run(repo, { command: '[ -f big ] || { head -c 1200000 /dev/urandom > big; exit 1; }' });
  expect(existsSync(join(String(eventsOf(failed, 'work.kept')[0].path), 'big'))).toBe(true);
  const leftOut = async () => (await exportToFile(pw.environment, join(tempDir(), 'export.gz'))).workLeftOut;
  expect(await leftOut()).toEqual([failed.id]);
  expect(changedFiles(repo, await pw.retry(failed.id))).toEqual(['big']);
  expect(await leftOut()).toEqual([]);
  expect(await pw.git.held()).toEqual([]);
});

test("a retry of incomplete work continues its branch, on top of a person's push", async () => {
  const [pw, repo] = [await testInstance({ COMMAND_TIMEOUT_MS: '3000' }), makeRepository()];
  const partial = await pw.run(repo, {
    command: 'if [ -f first ]; then touch second; else touch first; echo half way; sleep 600; fi',
  });
  expect(partial).toMatchObject({
    state: 'completed',
    incomplete: true,
    terminalReason: 'timed_out',
    summary: 'half way',
  });
  expect(eventsOf(partial, 'replacement.skipped')).toHaveLength(1);
  git(repo, 'switch', '--quiet', partial.branch);
  const theirs = commitFiles(repo, { theirs: 'x' });
  git(repo, 'switch', '--quiet', 'main');

  const finished = await pw.retry(partial.id);
  expect(finished).toMatchObject({
    state: 'completed',
    incomplete: false,
    terminalReason: null,
    branch: partial.branch,
  });
  expect(git(repo, 'rev-parse', `${finished.commit}^`)).toBe(theirs);
  expect(changedFiles(repo, finished)).toEqual(['first', 'second', 'theirs']);
});
