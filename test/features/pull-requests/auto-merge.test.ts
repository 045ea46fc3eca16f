import { setTimeout } from 'node:timers/promises';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { checkObstacle, pathObstacle, taskObstacle } from '../../../src/features/pull-requests/auto-merge/verdict.js';
import { type FakeGitHub, startFakeGitHub } from '../../support/fake-github.js';
import { rules, watching } from '../issues/support.js';

let github: FakeGitHub;
beforeAll(async () => {
  github = await startFakeGitHub();
});
afterAll(() => github.stop());

const ENABLED = rules('validation: [test ! -f broken]\nauto_merge: {enabled: true, protected_paths: [infra]}');
/** Runs what follows "Then:" in its prompt, or else "Run:": a follow-up's prompt repeats the issue. */
const OBEDIENT = `eval "$(grep -oE '(Run|Then): .*' | sort | tail -n 1 | cut -d ' ' -f 2-)"`;

async function opened(files: Record<string, string>, lines: string[], options = {}) {
  const repo = await github.createRepo({ files, ...options });
  const pw = await watching(github, repo, { coder: OBEDIENT });
  for (const line of lines) await repo.createIssue({ body: `Run: ${line}`, labels: ['AI'] });
  const tasks = (await pw.ended(lines.length)).sort((one, other) => one.issueNumber - other.issueNumber);
  const merged = async () => (await repo.pulls()).filter((pull) => pull.merged_at).map((pull) => pull.number);
  return { ...pw, repo, merged, opened: tasks, numbers: tasks.map((task) => task.pullRequest.number) };
}

test('only a proved change outside the protected paths is merged, and the others are told why', async () => {
  const lines = ['touch fine', 'touch broken', 'mv infra/main.tf .', 'touch .propr/notes', 'touch pushed'];
  const { repo, step, said, merged, numbers, ...pw } = await opened({ ...ENABLED, 'infra/main.tf': 'x' }, lines);
  await repo.commit({ unproved: 'x' }, { branch: pw.opened[4].branch });
  await step();
  expect(await merged()).toEqual([numbers[0]]);
  expect(await Promise.all(numbers.map(said))).toEqual(
    [/Merged auto/, /checks failed/, /paths: `infra\/main.tf`/, /paths: `.propr\/notes`/, /not a commit that/].map(
      (text) => expect.stringMatching(text),
    ),
  );
  expect(await pw.db.selectFrom('scheduled_jobs').where('topic', '=', 'auto-merge').selectAll().execute()).toEqual([]);
});

test("a change cannot switch auto-merge on: the base's file decides", async () => {
  const line = 'echo "auto_merge: {enabled: true}" >> .propr/workflow.yml';
  const { step, said, merged, numbers } = await opened(rules('validation: ["true"]'), [line]);
  await step();
  expect([await merged(), await said(numbers[0])]).toEqual([[], '']);
});

test("a follow-up and a merge of the base are merged once proved, and a person's pull request never is", async () => {
  const { repo, step, ended, merged, numbers, opened: tasks } = await opened(ENABLED, ['touch broken', 'touch other']);
  await repo.commit({ unproved: 'x' }, { branch: tasks[1].branch });
  await repo.commit({ theirs: 'x' }, { newBranch: 'theirs' });
  await repo.commit({ moved: 'x' });
  const theirs = await repo.createPull('theirs');
  await repo.label(theirs, 'AI');
  await step();
  expect(await merged()).toEqual([]);

  await repo.comment(numbers[0], 'Then: mv broken mended');
  await repo.comment(numbers[1], '/merge');
  await repo.comment(theirs, 'Then: touch ours');
  expect((await ended(5)).slice(2).map(({ proof }) => proof.status)).toEqual(['passed', 'passed', 'passed']);
  await step();
  expect((await merged()).sort()).toEqual(numbers.toSorted());
});

test("an administrator's token waits for an objection and a required review, and joins the queue once", async () => {
  const { repo, step, said, merged, numbers } = await opened(ENABLED, ['touch fine'], { botAccess: 'admin' });
  const [number] = numbers;
  const after = async (action?: Promise<unknown>) => {
    await action;
    await step();
    return said(number);
  };
  repo.state.protection.main = { requiredReviews: 1, mergeQueue: true };
  expect(await after(repo.review(number, { event: 'REQUEST_CHANGES' }, github.outsider))).toMatch(/review is missing/);
  expect(await after(repo.review(number, { event: 'REQUEST_CHANGES' }))).toMatch(/`maintainer` asked for changes/);
  expect(await after(repo.review(number, { event: 'APPROVE' }))).toMatch(/merge queue/);
  const { pull } = repo.state.issue(number);
  expect([pull.queued, await merged()]).toEqual([true, []]);
  pull.queued = false;
  await step();
  expect(pull.queued).toBe(false);
});

test('a comment just before the merge holds it, and so does one that changed nothing, until an approval', async () => {
  const { repo, step, poll, ended, said, merged, numbers } = await opened(ENABLED, ['touch a', 'touch b', 'touch c']);
  await repo.comment(numbers[0], 'Do not merge this. Then: touch anyway');
  await repo.comment(numbers[1], '@outsider is this safe?');
  await repo.comment(numbers[2], 'Do not merge this', github.outsider);
  await repo.comment(numbers[2], 'Looks good, thanks @outsider');
  await step();
  expect([await merged(), await said(numbers[0])]).toEqual([[numbers[2]], expect.stringMatching(/not been read/)]);

  await ended(4);
  await step();
  expect(await merged()).toEqual([numbers[2]]);
  expect([await said(numbers[0]), await said(numbers[1])]).toEqual(
    [/asks not to merge/, /led to no change/].map((text) => expect.stringMatching(text)),
  );
  // The forge's clock counts whole seconds.
  await setTimeout(1000);
  for (const number of numbers.slice(0, 2)) await repo.review(number, { event: 'APPROVE' });
  await poll();
  await step();
  expect(await merged()).toHaveLength(3);
});

const MERGE = { jobType: 'processMergeConflict', input: { work: { kind: 'merge', remarks: [] } } };
const FOLLOW_UP = { jobType: 'processPullRequestComment', input: { work: { kind: 'follow_up', remarks: [] } } };
const task = (id: string, commit: string | null, changes = {}) => ({
  id,
  commit,
  state: 'completed',
  outcome: changes.incomplete ? 'incomplete' : 'done',
  pendingReplacement: null,
  baseBranch: 'main',
  proof: { status: 'passed' },
  ...changes,
});

test.each([
  ['a later commit of ours', [task('1', 'a', { proof: { status: 'failed' } }), task('2', 'head')], null],
  ['an answer after it', [task('1', 'head'), task('2', null, { proof: { status: 'none' } })], null],
  ['a retry that finished', [task('1', 'a', { incomplete: true, replacedByTaskId: '2' }), task('2', 'head')], null],
  ['a follow-up that finished', [task('1', 'a', { incomplete: true }), task('2', 'head', FOLLOW_UP)], null],
  ['no checks', [task('1', 'head', { proof: { status: 'none' } })], /not checked/],
  ['a proof of an earlier commit', [task('1', 'a'), task('2', 'head', { outcome: 'checks_failed' })], /failed/],
  ['incomplete work', [task('1', 'head', { incomplete: true })], /incomplete/],
  ['a merge on top of incomplete work', [task('1', 'a', { incomplete: true }), task('2', 'head', MERGE)], /incomplete/],
  [
    'a merge after a failed request',
    [task('1', 'a'), task('2', null, { state: 'failed' }), task('3', 'head', MERGE)],
    /`.retry` continues/,
  ],
  ['a follow-up that failed', [task('1', 'head'), task('2', null, { state: 'failed' })], /`.retry` continues/],
  ['a follow-up under way', [task('1', 'head'), task('2', null, { state: 'queued' })], /is working/],
  [
    'a follow-up that needs input',
    [task('1', 'head'), task('2', null, { outcome: 'needs_input' })],
    /`.retry` continues/,
  ],
  ['a concern', [task('1', 'head', { outcome: 'needs_review' })], /must approve/],
  ['an approved concern', [task('1', 'head', { outcome: 'needs_review', proof: { status: 'failed' } })], null, true],
  ['approved failing checks', [task('1', 'head', { outcome: 'checks_failed' })], /failed/, true],
  [
    'inferred checks',
    [task('1', 'head', { proof: { status: 'passed', inferred: { accepted: false } } })],
    /accepted/,
    true,
  ],
  ['accepted checks', [task('1', 'head', { proof: { status: 'passed', inferred: { accepted: true } } })], null],
  ['another base', [task('1', 'head', { baseBranch: 'next' })], /another base/],
])('the tasks of a pull request: %s', (_, history, reason, isApproved = false) => {
  expect(taskObstacle(history, 'head', 'main', isApproved)?.reason ?? null).toEqual(
    reason && expect.stringMatching(reason),
  );
});

test('a red or cancelled check holds a merge, and .propr is protected in any letter case', () => {
  const verdict = (state: string) => checkObstacle([{ name: 'ci', state }])?.passes;
  expect(['failure', 'cancelled', 'pending', 'skipped'].map(verdict)).toEqual([true, true, true, undefined]);
  expect(['.PROPR/workflow.yml', '.propr', '.proprietary'].map((path) => pathObstacle([path], []) !== null)).toEqual([
    true,
    true,
    false,
  ]);
});
