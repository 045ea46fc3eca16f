import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { exitStatusOf } from '../../../src/app/cli/task-text.js';
import { keepHouse } from '../../../src/engine/pipeline/index.js';
import { ADD_DOUBLE, BREAK_ADD, CALCULATOR } from '../../support/calculator.js';
import { type FakeGitHub, startFakeGitHub } from '../../support/fake-github.js';
import { approvalStory, webhookApprovalStory } from '../pull-requests/approval-story.js';
import { watch } from '../pull-requests/bench.js';

let github: FakeGitHub;
beforeAll(async () => {
  github = await startFakeGitHub();
});
afterAll(() => github.stop());

const says = (words: string, status: string) => `printf '%s\\n<status>%s</status>' '${words}' ${status}`;

test("the agent's status decides what is published, and is never shown", async () => {
  const repo = await github.createRepo({ files: { '.propr/workflow.yml': 'validation: [test ! -f broken]' } });
  const pw = await watch(github, repo);
  const scripts = [
    `if [ -f todo ]; then touch rest; else touch todo; ${says('I need a key.', 'blocked')}; fi`,
    `touch broken; ${says('Half of it. Closes #2', 'partial')}`,
    says('It is 42.', 'answered'),
    `touch scratch; ${says('It is 43.', 'answered')}`,
  ];
  const issues = [];
  for (const script of scripts) issues.push(await repo.createIssue({ body: `RUN ${script}`, labels: ['AI'] }));
  const tasks = (await pw.settle()).sort((one, other) => one.issueNumber - other.issueNumber);

  expect(tasks.map((task) => [task.state, task.outcome, exitStatusOf(task), task.commit !== null])).toEqual([
    ['completed', 'needs_input', 4, false],
    ['completed', 'incomplete', 1, true],
    ['completed', 'answered', 3, false],
    ['completed', 'incomplete', 1, true],
  ]);
  expect(await Promise.all(issues.map(repo.labels))).toEqual(
    ['needs-input', 'incomplete', 'answered', 'incomplete'].map((state) => ['AI', `AI-${state}`]),
  );
  const comments = await Promise.all(issues.map(pw.lastComment));
  expect(comments).toEqual(
    [/Needs input.*> I need a key/s, /work remains/, /> It is 42/, /> It is 43/].map((text) =>
      expect.stringMatching(text),
    ),
  );
  const pulls = await repo.pulls();
  expect(pulls).toMatchObject(Array(2).fill({ draft: true, body: expect.stringMatching(/^Part of #/) }));
  expect(JSON.stringify([comments, pulls])).not.toMatch(/status>|Closes #\d/);
  expect(tasks.map(({ summary }) => summary).join()).not.toContain('status>');
  expect(tasks[1].proof).toMatchObject({ status: 'failed', repairRounds: 0 });
  expect((await pw.tasks.metrics()).outcomes).toEqual({ needs_input: 1, incomplete: 2, answered: 1 });
  expect(await pw.tasks.list({ outcomes: ['needs_input'] })).toMatchObject([{ id: tasks[0].id }]);

  await pw.db.updateTable('task_work').set({ updated_at: 0 }).execute();
  await keepHouse(pw);
  const retried = await pw.retry(tasks[0].id);
  expect([
    retried.outcome,
    await repo.readFile('todo', retried.branch),
    await repo.readFile('rest', retried.branch),
  ]).toEqual(['done', '', '']);
});

test('a concern outlives a clean follow-up, and only an approval of the head lets it be merged', () =>
  approvalStory(github));

test('an approval counts when a webhook brings it, and no longer once it is dismissed', () =>
  webhookApprovalStory(github));

test('an agent that only answers in a repair round has still made its change', async () => {
  const files = { 'old.test.js': "test('old', () => {});\n", '.propr/workflow.yml': 'validation: ["true"]' };
  const pw = await watch(github, await github.createRepo({ files }));
  const { task } = await pw.openPull(
    `if [ -f old.test.js ]; then rm old.test.js; else ${says('As asked.', 'answered')}; fi`,
  );
  expect(task).toMatchObject({ outcome: 'needs_review', incomplete: false, proof: { repairRounds: 1 } });
});

test('the pull request opens before the new tests run on the base, and a follow-up made meanwhile has the last word', async () => {
  const repo = await github.createRepo({ files: CALCULATOR });
  const pw = await watch(github, repo);
  const bodies = [];
  const runChecks = pw.runs.checks.bind(pw.runs);
  vi.spyOn(pw.runs, 'checks').mockImplementation(async (...args) => {
    const [pull] = await repo.pulls();
    if (pull && bodies.length === 0) {
      bodies.push(pull.body);
      await repo.comment(pull.number, `RUN ${BREAK_ADD}; sed -i 's/^test(/test.skip(/' test/add.test.js`);
      await pw.poll();
    }
    return runChecks(...args);
  });
  const issue = await repo.createIssue({ body: `RUN ${ADD_DOUBLE}`, labels: ['AI'] });
  const [opener, later] = await pw.settle();

  expect(bodies).toEqual([expect.stringMatching(/\*\*Passed\.\*\*.*\| `node --test` \| 1 passed \| ✅ 2 passed \|/s)]);
  expect(bodies[0]).not.toContain('fail on the base');
  expect([opener.proof.testsFailOnBase, opener.finishedAt <= later.startedAt]).toEqual([true, true]);
  expect((await repo.pulls())[0].body).toMatch(
    new RegExp(`Needs review.*⚠️ 1 passed, 1 skipped.*fail on the base.*doubles.*on commit ${later.commit}`, 's'),
  );
  expect(await repo.labels(issue)).toEqual(['AI', 'AI-needs-review']);
});

test('the run of the new tests on the base is added to the open pull request', async () => {
  const repo = await github.createRepo({ files: CALCULATOR });
  await (await watch(github, repo)).openPull(`${ADD_DOUBLE}; echo Added double.`);
  expect((await repo.pulls())[0].body).toMatch(/Added double.*Passed.*new tests fail on the base.*doubles/s);
});
