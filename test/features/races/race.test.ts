import fc from 'fast-check';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { outcomeOfChange, PullwrightError } from '../../../src/contract/index.js';
import { bestByProof, ranked } from '../../../src/features/races/ranking.js';
import { type FakeGitHub, startFakeGitHub } from '../../support/fake-github.js';
import { REVIEWER, rules, watching } from '../issues/support.js';

let github: FakeGitHub;
beforeAll(async () => {
  github = await startFakeGitHub();
});
afterAll(() => github.stop());

async function race(agents: Record<string, string>, labels: string[] = [], judge = REVIEWER) {
  const repo = await github.createRepo({ files: rules('validation: [test ! -f broken]') });
  await repo.commit({ next: '' }, { newBranch: 'next' });
  const pw = await watching(github, repo, { judge, ...agents });
  const models = Object.keys(agents).map((alias) => `llm-${alias}`);
  return { ...pw, repo, number: await repo.createIssue({ labels: ['Race', ...models, ...labels, 'AI'] }) };
}

test('each base gets one pull request, whatever fails or is stopped, and a late retry adds none', async () => {
  const { repo, number, tasks, step, ended, poll, stateLabels } = await race(
    { good: 'touch work', crash: 'exit 1', slow: 'sleep 600' },
    ['base-main', 'base-next'],
  );
  await poll();
  await expect.poll(() => tasks.list({ states: ['completed', 'failed'] }), { interval: 100 }).toHaveLength(4);
  await step();
  expect([await repo.pulls(), await stateLabels(number)]).toEqual([[], ['AI-processing']]);
  for (const { id } of await tasks.list({ agent: 'slow' })) await tasks.cancel(id, 'cancelled_by_user');
  await ended(8);
  const pulls = await repo.pulls();
  expect(pulls.map((pull) => pull.base.ref).sort()).toEqual(['main', 'next']);
  expect(pulls[0].body).toMatch(/1\. `good`.*\n2\. `crash`: failed.*no branch\n3\. `slow`: cancelled/);
  expect(await stateLabels(number)).toEqual(['AI-done']);

  await tasks.retry((await tasks.list({ agent: 'good', jobType: 'processGitHubIssue' }))[0].id, {});
  expect((await ended(9)).at(-1)).toMatchObject({ commit: expect.any(String), pullRequest: null });
  await step();
  expect(await repo.pulls()).toHaveLength(2);
});

test('without scores the cheaper wins, and a pull request whose opening was not recorded is found again', async () => {
  const { repo, db, tasks, poll, until, ended } = await race({ dear: 'touch a', cheap: 'touch b' }, [], 'exit 1');
  for (const { id, agent } of await poll()) {
    await until(id);
    await db
      .updateTable('tasks')
      .set({ cost_unknown: 0, cost_usd: agent === 'dear' ? 2 : 0.5 })
      .where('uid', '=', id)
      .execute();
  }
  const outage = new PullwrightError('database_unavailable', 'The database is restarting.');
  const attach = vi.spyOn(tasks, 'attachPullRequest').mockRejectedValueOnce(outage);
  await ended(5);
  expect(attach).toHaveBeenCalledTimes(2);
  expect(await repo.pulls()).toMatchObject([
    { body: expect.stringMatching(/1\. `cheap`.*\$0\.50.*\n2\. `dear`.*\$2\.00/) },
  ]);
  expect(await tasks.list({ pullNumber: 2 })).toMatchObject([{ agent: 'cheap' }, { agent: 'cheap' }]);
});

test("a closed issue's race opens nothing; a retry opens it again, and the winner's retry updates its pull request", async () => {
  const mends =
    'if test -f broken && test -f twice; then rm broken; elif test -f broken; then touch twice; else touch broken; fi';
  const { repo, number, tasks, workItems, step, poll, until, ended, said, stateLabels } = await race({
    mends,
    idle: 'true',
  });
  const entrants = await Promise.all((await poll()).map(({ id }) => until(id)));
  const first = entrants.find(({ agent }) => agent === 'mends');
  await repo.close(number);
  await step();
  expect([await repo.pulls(), await stateLabels(number)]).toEqual([[], ['AI-cancelled']]);
  expect(await said(number)).toContain('The race opened no pull request: the issue was closed.');
  expect((await workItems.get(first.workItemId)).state).not.toBe('done');

  await repo.editIssue(number, { state: 'open' });
  const second = await tasks.retry(first.id, {});
  await ended(4);
  await step();
  expect([await repo.pulls(), await stateLabels(number)]).toMatchObject([[{ draft: true }], ['AI-incomplete']]);
  await tasks.retry(second.id, {});
  await ended(5);
  await step();
  expect(await repo.pulls()).toMatchObject([{ draft: false, body: expect.stringContaining('## Race') }]);
  expect(await stateLabels(number)).toEqual(['AI-done']);
});

test('removing the label cancels the reviews that are running', async () => {
  const { repo, number, step, poll, until, ended, all, untilLogged } = await race(
    { a: 'touch a', b: 'touch b' },
    [],
    'echo Reading; sleep 600',
  );
  for (const { id } of await poll()) await until(id);
  await step();
  for (const { id } of (await all()).slice(2)) await untilLogged(id, 'Reading');
  await repo.unlabel(number, 'AI');
  expect((await ended(4)).slice(2)).toMatchObject(Array(2).fill({ terminalReason: 'cancelled_label_removed' }));
  await step();
  expect(await repo.pulls()).toEqual([]);
});

test('nobody beats the winner by proof, then by score, then by cost', () => {
  const finisher = fc.record({
    result: fc.record({
      proof: fc.constantFrom(...['passed', 'failed'].map((status) => ({ status, checks: [{ verdict: status }] }))),
      incomplete: fc.boolean(),
      concerns: fc.subarray([{ kind: 'flaky', message: 'Flaky.' }]),
    }),
    score: fc.option(fc.nat(3)),
    costUsd: fc.option(fc.nat(3)),
  });
  fc.assert(
    fc.property(fc.array(finisher, { minLength: 1 }), (finishers) => {
      const [winner] = ranked(finishers);
      const tied = bestByProof(finishers);
      expect(tied).toContain(winner);
      expect(winner.result.proof.status === 'passed').toBe(
        finishers.some((each) => each.result.proof.status === 'passed'),
      );
      const isDone = ({ result }) => outcomeOfChange(result) === 'done';
      expect(isDone(winner)).toBe(finishers.some(isDone));
      expect(winner.score ?? -1).toBe(Math.max(...tied.map(({ score }) => score ?? -1)));
      const costs = tied.filter(({ score }) => score === winner.score).map(({ costUsd }) => costUsd ?? Infinity);
      expect(winner.costUsd ?? Infinity).toBe(Math.min(...costs));
    }),
  );
});
