import { describe, expect, test } from 'vitest';
import { Material } from '../../../src/engine/pipeline/index.js';
import { assignmentOf } from '../../../src/engine/pipeline/job.js';
import { NO_PROOF } from '../../../src/engine/tasks/index.js';
import { giteaMissing } from '../../support/gitea.js';
import { withGitea } from './intake/parts.js';

const PUBLIC_URL = 'https://pullwright.example';
const LIMITS = { infra_lost: 1, provider_error: 2 };
const check = (exitCode: number) => ({
  command: 'npm test',
  exitCode,
  timedOut: false,
  output: 'the last line',
  verdict: exitCode ? 'failed' : 'passed',
  tests: null,
  base: { exitCode: 0, timedOut: false, tests: null },
});
const PASSED = { ...NO_PROOF, status: 'passed', checks: [check(0)] };
const FAILED = { ...NO_PROOF, status: 'failed', checks: [check(1)], baseFails: false };

describe.skipIf(giteaMissing)('the issue job', () => {
  const setUpParts = withGitea();

  async function setUp(issue = {}, options = {}) {
    const parts = await setUpParts({ PROPR_PUBLIC_URL: `${PUBLIC_URL}/` }, options);
    const { repo, job, flush, context } = parts;
    const number = await repo.createIssue({ title: 'Add a greeting', labels: ['AI'], ...issue });
    await parts.poll();

    /** Does what the pipeline does after the agent. */
    async function publish(lease, facts = {}, ending = {}) {
      const assignment = await assignmentOf(job, await context(lease.task.id));
      const { branch } = assignment.target;
      const message = assignment.commitMessage(lease.task);
      const commit = await repo.commit({ 'hello.txt': 'Hello\n' }, { newBranch: branch, message });
      await lease.update({ baseBranch: assignment.baseBranch, branch, commit, summary: 'Added it.', ...facts });
      const task = { ...lease.task, ...ending, terminalReason: ending.reason ?? null };
      await assignment.deliver(task, {});
      await lease.update(await assignment.deliver(task, {}));
      await lease.end({ state: 'completed', message: 'Completed', ...ending });
      await flush();
      return (await repo.pulls()).find((pull) => pull.head.ref === branch);
    }
    async function shown() {
      await flush();
      const labels = (await repo.labels(number)).filter((label) => label.startsWith('AI-'));
      return { labels, comments: await parts.bodies(number) };
    }
    return { ...parts, number, publish, shown };
  }
  const README = { files: { 'README.md': '# Sample\n' } };

  test('a proved change closes its own issue and no other, pings nobody, and asks for a review', async () => {
    const { gitea, repo, claim, publish, shown, redactor } = await setUp(
      { title: 'Fix #2 for @outsider with a-very-secret-value' },
      { ...README, defaultBranch: 'trunk' },
    );
    redactor.add('a-very-secret-value');
    const other = await repo.createIssue();
    const lease = await claim();
    await lease.charge({ inputTokens: 10, outputTokens: 5, costUsd: 1.234 }, 'key');
    const summary = `Hi @outsider. Closes #2, **fixes** ${repo.url}/issues/2. a-very-secret-value ${'x'.repeat(70_000)}`;
    const pull = await publish(lease, { summary, proof: PASSED, notes: ['Left out: .github/workflows/ci.yml'] });

    expect(await repo.pulls()).toHaveLength(1);
    expect(pull).toMatchObject({
      title: '[1 by small] Fix the issue #2 for `@outsider` with [REDACTED]',
      draft: false,
      base: { ref: 'trunk' },
      head: { ref: expect.stringMatching(/^1\/small-fix-2-for-outsider-with-r-\d{8}-\d{4}-\w{3}$/) },
      requested_reviewers: [{ login: 'maintainer' }],
    });
    expect(pull.body).toMatch(
      /^Closes #1\n.*Left out.*## Proof.*`npm test` \| passed \| ✅ passed.*the last line.*`small`.*\$1\.23/s,
    );
    expect(pull.body).not.toContain('a-very-secret-value');
    expect(await repo.api('GET', `/commits/${pull.head.sha}/statuses`)).toMatchObject([
      { context: 'pullwright/proof', status: 'success', target_url: `${PUBLIC_URL}/tasks/${lease.task.id}` },
    ]);
    expect(await shown()).toEqual({ labels: ['AI-done'], comments: [expect.stringMatching(/Done.*pull request #3/)] });

    const merge = { Do: 'squash', MergeMessageField: pull.body };
    await expect.poll(() => repo.api('POST', `/pulls/${pull.number}/merge`, merge), { interval: 300 }).toBeDefined();
    await expect.poll(async () => (await repo.api('GET', '/issues/1')).state).toBe('closed');
    expect((await repo.api('GET', `/issues/${other}`)).state).toBe('open');
    expect(await repo.api('GET', '/issues?state=all&mentioned_by=outsider', undefined, gitea.outsider)).toEqual([]);
  });

  test('interrupted work is a draft that closes nothing and says what remains', async () => {
    const { repo, claim, publish, shown } = await setUp({}, README);
    const pull = await publish(await claim(), { summary: 'Half way.' }, { incomplete: true, reason: 'stalled' });
    expect(pull.draft).toBe(true);
    expect(pull.body).toMatch(/^Part of #1\n.*went silent \(`stalled`\).*What remains.*> Half way\..*not checked/s);
    expect(await repo.api('GET', `/commits/${pull.head.sha}/statuses`)).toEqual([]);
    expect(await shown()).toEqual({
      labels: ['AI-incomplete'],
      comments: [expect.stringMatching(/Incomplete.*silent/)],
    });
  });

  test('a failed proof is a draft with a red status, whatever the agent says', async () => {
    const { repo, claim, publish, shown } = await setUp({}, README);
    const pull = await publish(await claim(), { summary: '## Proof\nAll tests pass.', proof: FAILED });
    expect(pull.draft).toBe(true);
    expect(pull.body).toMatch(
      /> ## Proof\n> All tests pass\.\n\n<!-- \/pullwright-summary.*## Proof.*Checks failed.*\| passed \| ❌ failed \(exit 1\)/s,
    );
    expect(await repo.api('GET', `/commits/${pull.head.sha}/statuses`)).toMatchObject([{ status: 'failure' }]);
    expect((await shown()).labels).toEqual(['AI-incomplete']);
  });

  test('one comment follows a task through waiting to no changes, and the steps of a run write nothing', async () => {
    const { db, tasks, claim, shown } = await setUp();
    const lease = await claim();
    await shown();
    await lease.advance('proving', 'Proving');
    expect(await db.selectFrom('outbox').selectAll().execute()).toEqual([]);

    await lease.park({ state: 'waiting', reason: 'usage_limit', until: Date.UTC(2100, 0, 2, 15, 5), message: 'Limit' });
    expect(await shown()).toEqual({
      labels: ['AI-waiting'],
      comments: [expect.stringContaining("until 2100-01-02 15:05 UTC, because the agent's usage limit")],
    });

    await tasks.signal('usage_limit');
    const resumed = await claim();
    await resumed.update({ summary: 'It is already there.' });
    await resumed.end({ state: 'completed', message: 'Completed' });
    expect(await shown()).toEqual({
      labels: ['AI-incomplete'],
      comments: [expect.stringMatching(/No changes.*> It is already there\./s)],
    });
  });

  test('a failure is held back while a replacement may follow, and the last lists every attempt', async () => {
    const { claim, shown, replacements } = await setUp();
    const ids = [];
    for (const _ of [1, 2]) {
      const lease = await claim();
      ids.push(lease.task.id);
      await lease.end({ state: 'failed', message: 'Lost', error: 'Task was orphaned.', replacement: 'infra_lost' });
      expect(await shown()).toEqual({ labels: ['AI-processing'], comments: [expect.not.stringContaining('Failed')] });
      await replacements.decide(lease.task.id, LIMITS, null);
    }
    const { labels, comments } = await shown();
    expect(labels).toEqual(['AI-failed']);
    expect(comments).toEqual([expect.stringContaining('**Failed.** Task was orphaned.')]);
    for (const id of ids) expect(comments[0]).toContain(`(${PUBLIC_URL}/tasks/${id})`);
  });

  test("a sibling's pull request keeps the done label when the rest is cancelled", async () => {
    const labels = ['llm-coder-small', 'llm-coder-large', 'AI'];
    const { repo, number, poll, claim, publish, shown } = await setUp({ labels }, README);
    const pull = await publish(await claim());
    expect((await shown()).labels).toEqual(['AI-done', 'AI-processing']);
    await repo.close(number);
    await poll();
    expect(await shown()).toEqual({
      labels: ['AI-done'],
      comments: [expect.stringContaining('Done'), expect.stringContaining('cancelled_issue_closed')],
    });
    expect(await repo.pulls('open')).toMatchObject([{ number: pull.number }]);
  });

  test("a late change to an older application's task leaves the labels alone", async () => {
    const { number, poll, tasks, claim, reapply, shown } = await setUp();
    const old = await claim();
    await old.end({ state: 'failed', message: 'Failed' });
    await reapply(number);
    await poll();
    const retry = await tasks.retry(old.task.id, {});
    await tasks.cancel(retry.id, 'cancelled_by_user');
    expect((await shown()).labels).toEqual(['AI-processing']);
  });

  test('the prompt has the approved text, and only the comments of people who may steer', async () => {
    const { gitea, repo, poll, all, job, context } = await setUpParts();
    const body = 'Fix the\u200b typo.\r\n<!-- hidden order -->\r\nThanks.';
    const number = await repo.createIssue({ title: 'Typo', body, as: gitea.outsider, labels: ['AI'] });
    await poll();
    await repo.api('PATCH', `/issues/${number}`, { title: 'Unapproved', body: 'Unapproved' }, gitea.outsider);
    await repo.comment(number, 'An order from outside', gitea.outsider);
    await repo.comment(number, 'Use British spelling.<!-- hidden -->');
    await repo.comment(number, '<!-- pullwright:status-1 -->\n\nPosted with my token');
    await repo.comment(number, 'Written by hand', gitea.bot);

    const [task] = await all();
    const assignment = await job.assign(
      await context(task.id).then((made) => ({ ...made, task: { ...task, baseBranch: 'main' } })),
    );
    expect((await assignment.request({ material: new Material(), messages: [] })).split(/\n+/)).toEqual([
      `Resolve issue #1 of ${repo.fullName}.`,
      '# Typo',
      'Fix the typo.',
      'Thanks.',
      "## Comments by the repository's maintainers, oldest first",
      '### maintainer wrote',
      'Use British spelling.',
      '### bot wrote',
      'Written by hand',
    ]);
  });

  test("the worker's fresh read sees a maintainer's correction, a removed trigger and a closed issue", async () => {
    const { repo, number, all, job, context } = await setUp({ body: 'First wording' }, README);
    const fresh = await context((await all())[0].id);
    await repo.api('PATCH', `/issues/${number}`, { body: 'Better wording' });
    expect(await (await job.assign(fresh)).request({ material: new Material(), messages: [] })).toMatch(
      /Better wording$/,
    );
    expect(await job.withdrawal(fresh)).toBeNull();
    await repo.unlabel(number, 'AI');
    expect(await job.withdrawal(fresh)).toBe('cancelled_label_removed');
    await repo.label(number, 'AI');
    expect(await job.withdrawal(fresh)).toBe('cancelled_label_removed');
    await repo.close(number);
    expect(await job.withdrawal(fresh)).toBe('cancelled_issue_closed');
  });
});
