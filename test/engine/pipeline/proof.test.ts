import { readdirSync, statfsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { git, makeRepository } from '../../support/git.js';
import { eventsOf, testInstance } from '../../support/instance.js';

const checked = (check: string, files = {}, rounds = 0) =>
  makeRepository({
    '.propr/workflow.yml': `validation: [${JSON.stringify(check)}]\nlimits: {max_repair_rounds: ${rounds}}\n`,
    ...files,
  });

test('a failed check goes back to the agent with its output, and only the repaired commit is pushed', async () => {
  const repo = checked('grep -q right answer || { echo expected-right; exit 4; }', {}, 2);
  const command = 'if grep -q "^expected-right"; then echo right > answer; else echo wrong > answer; fi';
  const task = await (await testInstance()).run(repo, { command });
  expect(task.proof).toMatchObject({ status: 'passed', repairRounds: 1, checks: [{ exitCode: 0 }] });
  expect(git(repo, 'rev-list', '--count', `main..${task.branch}`)).toBe('1');
  expect(eventsOf(task, 'proof.passed')).toMatchObject([{ commit: task.commit }]);
});

test("on a nearly full disk, an agent's home and /tmp are removed before its work is saved", async () => {
  const pw = await testInstance();
  // More than is free, but not twice that, at which the run itself would be stopped.
  const { bavail, bsize } = statfsSync(pw.dataDir);
  const neededMb = Math.round((1.5 * bavail * bsize) / 2 ** 20);
  const repo = checked('true');
  // The base's checks would have a home of their own.
  await pw.run(repo, { command: 'touch b' });
  const left = () => ['homes', 'sandboxes'].flatMap((name) => readdirSync(join(pw.dataDir, name))).length;
  await expect.poll(left).toBe(0);
  const seen: number[] = [];
  function before(part, method: string, act: () => unknown) {
    const original = part[method].bind(part);
    vi.spyOn(part, method).mockImplementation(async (...args) => {
      await act();
      return original(...args);
    });
  }
  before(pw.runs, 'agent', () => pw.settings.update('min_free_disk_mb', neededMb));
  before(pw.vault, 'put', () => seen.push(left()));
  before(pw.runs, 'checks', () => seen.push(left()));

  expect((await pw.run(repo, { command: 'touch a' })).proof.status).toBe('passed');
  // The checks' own folders go after the task's end, which does not wait for them. Stopping the worker does.
  await pw.stopWorker();
  expect([...seen, left()]).toEqual([0, 0, 0]);
});

test('repair rounds are bounded, and the proof says that the base fails too', async () => {
  const task = await (await testInstance()).run(checked('exit 3', {}, 1), {
    command: 'echo x >> tries; echo all tests pass',
  });
  expect(task).toMatchObject({ state: 'completed', incomplete: false, error: expect.stringContaining('checks fail') });
  expect(task.proof).toMatchObject({ status: 'failed', repairRounds: 1, baseFails: true, checks: [{ exitCode: 3 }] });
});

test.each([
  ['drops the checks from the workflow', 'touch broken; echo "validation: []" > .propr/workflow.yml'],
  ['passes only thanks to an ignored file', 'touch broken ignored'],
])('an agent that %s gets a failed proof', async (_, command) => {
  const repo = checked('test ! -f broken || test -f ignored', { '.gitignore': 'ignored\n' });
  const task = await (await testInstance()).run(repo, { command });
  expect(task.proof).toMatchObject({ status: 'failed', baseFails: false });
});

test('formatters run after the agent, and their edits are in the commit that is checked', async () => {
  const repo = makeRepository({
    '.propr/workflow.yml': 'format: ["sed -i s/a/A/ text"]\nvalidation: [grep -q A text]\n',
  });
  const task = await (await testInstance()).run(repo, { command: 'echo a > text' });
  expect([task.proof.status, git(repo, 'show', `${task.branch}:text`)]).toEqual(['passed', 'A']);
});

test('without single results, deleted tests are named from their source', async () => {
  const files = { 'test/old.sh': 'true', 'test/a.test.js': "test('stays', f); test('goes', f); test('moves', f);" };
  const command = `rm test/old.sh; echo "test('stays', f);" > test/a.test.js; echo "it('moves', f)" > test/b.test.js
    echo 'test -f feature' > test/new.sh; touch feature`;
  const repo = checked('for t in test/*.sh; do sh $t; done', files);
  expect(await (await testInstance()).run(repo, { command })).toMatchObject({
    outcome: 'needs_review',
    proof: {
      status: 'passed',
      tests: null,
      testsFailOnBase: null,
      deletedTests: ['test/a.test.js: goes', 'test/old.sh'],
    },
  });
});
