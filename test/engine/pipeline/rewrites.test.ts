import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { commitFiles, git, makeRepository } from '../../support/git.js';
import { eventsOf, testInstance } from '../../support/instance.js';

/** A repository whose last commit is to be purged. */
function leaky(files = {}) {
  const repo = makeRepository({ 'notes.txt': 'one\n', ...files });
  const leak = commitFiles(repo, { 'customers.csv': 'ann\n' });
  const purge = () => {
    git(repo, 'reset', '--quiet', '--hard', `${leak}^`);
    return commitFiles(repo, { later: 'x' });
  };
  return { repo, leak, purge };
}

const filesOf = (repo, task) => git(repo, 'ls-tree', '--name-only', task.commit).split('\n');

test('a commit purged during the run stays out, and the checks run on what is pushed', async () => {
  const pw = await testInstance();
  const { repo, purge } = leaky({ '.propr/workflow.yml': 'validation: ["true"]' });
  const command = 'echo own > own; echo waiting; while [ ! -f go ]; do sleep 0.05; done; rm go';
  const id = await pw.start(repo, { command });
  await pw.untilLogged(id, 'waiting');
  const head = purge();
  const [held] = await pw.git.held();
  writeFileSync(join((await pw.git.reopen(held.repositoryId, { url: repo }, held.taskId)).path, 'go'), '');

  const task = await pw.until(id);
  expect(await pw.tasks.get(id)).toMatchObject({ outcome: 'done', baseCommit: head });
  expect(git(repo, 'rev-parse', `${task.branch}^`)).toBe(head);
  expect(filesOf(repo, task)).toEqual(['.propr', 'later', 'notes.txt', 'own']);
  expect(eventsOf(task, 'proof.passed').at(-1).commit).toBe(task.commit);
  expect(eventsOf(task, 'agent.started')).toHaveLength(1);
});

test('saved work moves to the new base before the agent goes on, without the purged file that it edited', async () => {
  const pw = await testInstance();
  const { repo, leak, purge } = leaky();
  const command = `if [ -f own ]; then grep -c 'gone, and your edits of them too: customers.csv' > told; git log --format=%H > log;
    else touch own; echo bob >> customers.csv; exit 1; fi`;
  const failed = await pw.run(repo, { command });
  const head = purge();
  const task = await pw.retry(failed.id);
  expect(git(repo, 'rev-parse', `${task.branch}^`)).toBe(head);
  expect(filesOf(repo, task)).toEqual(['later', 'log', 'notes.txt', 'own', 'told']);
  expect(git(repo, 'show', `${task.commit}:log`)).not.toContain(leak);
  expect((await pw.tasks.get(task.id)).notes).toEqual([expect.stringContaining('customers.csv were left out')]);
});

test('a retry of published work leaves the branch that holds the purged commit, and takes its own part along', async () => {
  const pw = await testInstance();
  const { repo, purge } = leaky();
  const command = `if [ -f first ]; then touch second; else touch first; echo '<status>partial</status>'; fi`;
  const partial = await pw.run(repo, { command });
  const head = purge();
  const task = await pw.retry(partial.id);
  expect(await pw.tasks.get(task.id)).toMatchObject({
    outcome: 'done',
    notes: [expect.stringContaining(partial.branch)],
  });
  expect(git(repo, 'rev-parse', `${task.branch}^`, partial.branch)).toBe(`${head}\n${partial.commit}`);
  expect(filesOf(repo, task)).toEqual(['first', 'later', 'notes.txt', 'second']);
});

test('a base that only moved on changes nothing, and saved work whose commit is gone says so', async () => {
  const pw = await testInstance();
  const { repo, leak, purge } = leaky();
  const command = 'if [ ! -f own ]; then touch own; exit 1; fi';
  const [one, other] = [await pw.run(repo, { command }), await pw.run(repo, { command })];
  commitFiles(repo, { newer: 'x' });
  const task = await pw.retry(one.id);
  expect(git(repo, 'rev-parse', `${task.branch}^`)).toBe(leak);

  purge();
  git(repo, 'branch', '-D', task.branch);
  git(repo, 'reflog', 'expire', '--expire=now', '--all');
  git(repo, 'gc', '--quiet', '--prune=now');
  rmSync(join(pw.environment.dataDir, 'git'), { recursive: true });
  expect((await pw.retry(other.id)).error).toContain('was removed from the repository; start a new task');
});
