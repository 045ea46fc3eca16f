import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { watch } from '../../features/pull-requests/bench.js';
import { type FakeGitHub, startFakeGitHub } from '../../support/fake-github.js';
import { git } from '../../support/git.js';
import { giteaMissing, startGitea } from '../../support/gitea.js';
import { eventsOf } from '../../support/instance.js';

let github: FakeGitHub;
beforeAll(async () => {
  github = await startFakeGitHub();
});
afterAll(() => github.stop());

/** `rule` is a shell line that judges the pushed commit, `$new`. */
async function guardedBy(rule: string) {
  const repo = await github.createRepo();
  writeFileSync(join(repo.state.dir, 'hooks/pre-receive'), `#!/bin/sh\nread old new ref\n${rule}\n`);
  return repo;
}

test('a file that the forge finds too large goes back to the agent, and is in no pushed commit', async () => {
  const repo = await guardedBy(`if git rev-list --objects $new | grep -q dump; then
    echo 'error: GH001: Large files detected. You may want to try Git Large File Storage'; exit 1; fi`);
  const command = `if grep -q 'dump (5000 bytes)'; then rm dump; else touch own; head -c 5000 /dev/zero > dump; fi`;
  const pw = await watch(github, repo, {}, [{ alias: 'coder', command }]);
  const { task } = await pw.openPull('');
  expect(task).toMatchObject({ outcome: 'done', proof: { repairRounds: 1 } });
  expect(git(repo.state.dir, 'diff', '--name-only', 'main', task.branch)).toBe('own');
});

test('a push that lacks a sign-off says how to give one, and the retry needs no agent', async () => {
  const repo = await guardedBy(`git log -1 $new | grep -q Signed-off-by || { echo 'Missing Signed-off-by'; exit 1; }`);
  const pw = await watch(github, repo);
  await repo.createIssue({ body: 'RUN touch own', labels: ['AI'] });
  const [refused] = await pw.settle();
  expect(refused.error).toContain('set "sign_off: true"');
  await repo.commit({ '.propr/workflow.yml': 'sign_off: true' });
  const retried = await pw.retry(refused.id);
  expect(retried.outcome).toBe('done');
  expect(eventsOf(retried, 'agent.started')).toEqual([]);
});

test('an issue that is labelled twice gets two branches, and the first is untouched', async () => {
  const repo = await github.createRepo();
  const pw = await watch(github, repo);
  const { issue, task: first } = await pw.openPull('echo $PROPR_TASK_ID >> who');
  await repo.unlabel(issue, 'AI');
  await repo.label(issue, 'AI');
  const [second] = await pw.settle();
  expect(second.branch).not.toBe(first.branch);
  expect(git(repo.state.dir, 'rev-parse', first.branch)).toBe(first.commit);
  expect(await Promise.all([first, second].map(({ branch }) => repo.readFile('who', branch)))).toEqual([
    `${first.id}\n`,
    `${second.id}\n`,
  ]);
});

async function pullOnLeak() {
  const repo = await github.createRepo();
  const leak = await repo.commit({ 'customers.csv': 'ann\n' });
  const pw = await watch(github, repo);
  const pull = await pw.openPull('touch first');
  const purge = () => git(repo.state.dir, 'update-ref', 'refs/heads/main', `${leak}^`);
  return { repo, pw, purge, ...pull };
}

test('a follow-up on a branch that still holds a purged commit asks for a person', async () => {
  const { repo, pw, purge, number } = await pullOnLeak();
  purge();
  await repo.comment(number, 'RUN touch second');
  const [task] = await pw.settle();
  expect(task).toMatchObject({ outcome: 'needs_review', concerns: [{ kind: 'base_rewritten' }] });
});

test("a follow-up's saved work does not bring back what was purged from its branch", async () => {
  const { repo, pw, purge, number, branch } = await pullOnLeak();
  await repo.comment(number, 'RUN if [ ! -f second ]; then touch second; exit 1; fi');
  const [failed] = await pw.settle();
  purge();
  git(repo.state.dir, 'update-ref', `refs/heads/${branch}`, 'main');
  const head = await repo.commit({ first: '' }, { branch });
  expect((await pw.retry(failed.id)).outcome).toBe('done');
  expect(git(repo.state.dir, 'rev-parse', `${branch}^`)).toBe(head);
  expect(git(repo.state.dir, 'diff', '--name-only', 'main', branch)).toBe('first\nsecond');
});

test.skipIf(giteaMissing)('Gitea stores a new LFS file, and a later task reads it', async () => {
  const gitea = await startGitea({ extraConfig: '[server]\nLFS_START_SERVER = true' });
  onTestFinished(() => gitea.stop());
  const files = { '.gitattributes': '*.bin filter=lfs -text\n', '.propr/workflow.yml': 'lfs: ["*.bin"]' };
  const repo = await gitea.createRepo({ files, private: true });
  const pw = await watch(gitea, repo);
  const { number, branch } = await pw.openPull('echo weights > model.bin');
  expect(await repo.diff(number)).toContain('+size 8');
  expect(await repo.api('GET', `/media/model.bin?ref=${encodeURIComponent(branch)}`)).toBe('weights\n');
  await repo.comment(number, 'RUN cp model.bin copy.txt');
  await pw.settle();
  expect(await repo.readFile('copy.txt', branch)).toBe('weights\n');
});
