import { setTimeout } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { diagnoseBranchRules } from '../../../src/features/issues/index.js';
import { Environment } from '../../../src/platform/config/index.js';
import { giteaMissing, startGitea } from '../../support/gitea.js';
import { eventsOf } from '../../support/instance.js';
import { startModelServer } from '../../support/model-server.js';
import { testInstallation } from '../../support/service.js';
import { REVIEWER, rules, watching } from '../issues/support.js';
import { labelledPull, review, watch } from './bench.js';
import { attach, giveTheBotAKey, PNG } from './gitea-steps.js';

const SECRET = 'a-webhook-secret';
const PATIENTLY = { timeout: 110_000, interval: 400 };

describe.skipIf(giteaMissing)('pull requests in Gitea', () => {
  let gitea;
  beforeAll(async () => {
    gitea = await startGitea();
  });
  afterAll(() => gitea?.stop());

  test('by webhook with Claude Code: a repair, a line comment, a conflict and a revert', async ({ onTestFinished }) => {
    const repo = await gitea.createRepo({
      files: {
        'greeting.txt': 'Helo\n',
        '.propr/workflow.yml': 'update_branch: true\nvalidation:\n  - grep Hello greeting.txt\n',
      },
    });
    let byHand: Promise<string> | undefined;
    let branch = '';
    const model = await startModelServer(async ({ text }) => {
      if (text.includes('is being merged into')) return [{ run: 'echo Hello, world > greeting.txt' }];
      if (text.includes('wrote on greeting.txt, line 1')) {
        byHand ??= repo.commit({ 'by-hand.txt': 'mine\n' }, { branch });
        await byHand;
        return [{ run: 'echo Bye > farewell.txt' }, { say: 'Added a farewell.' }];
      }
      const greeting = text.includes('These checks fail') ? 'Hello' : 'Hallo';
      return [{ run: `echo ${greeting} > greeting.txt` }, { say: 'All tests pass.' }];
    });
    onTestFinished(() => model.close());
    const env = { ...gitea.env, ...model.env, POLLING_INTERVAL_MS: '3600000', GH_WEBHOOK_SECRET: SECRET };
    const service = await testInstallation(env).serve();
    await service.client.addRepository({ source: repo.url });
    await repo.addWebhook(`${service.url}/webhook`, SECRET);
    const tasks = async () => (await service.client.listTasks({})).tasks.reverse();
    async function ended(count: number) {
      await expect.poll(async () => (await tasks())[count - 1]?.finishedAt, PATIENTLY).toBeTruthy();
      const task = (await tasks())[count - 1];
      expect(task).toMatchObject({ error: null, state: 'completed', proof: { status: 'passed' } });
      return task;
    }
    const parents = async (commit) => (await repo.api('GET', `/git/commits/${commit}`)).parents.map(({ sha }) => sha);

    await repo.createIssue({ title: 'Correct the greeting', labels: ['llm-claude', 'AI'] });
    const first = await ended(1);
    expect(first.proof.repairRounds).toBe(1);
    const { number } = first.pullRequest;
    branch = first.branch;

    await repo.review(number, { comments: [{ path: 'greeting.txt', line: 1, body: 'Add a farewell too.' }] });
    const followUp = await ended(2);
    expect(followUp).toMatchObject({ jobType: 'processPullRequestComment', agent: 'claude' });
    expect(await parents(followUp.commit)).toEqual([await byHand]);

    const base = await repo.commit({ 'greeting.txt': 'Helo, world\n' });
    const merge = await ended(3);
    expect(await parents(merge.commit)).toEqual([followUp.commit, base]);

    const calls = model.requests.length;
    const revert = await service.json(['task', 'revert', followUp.id, '--head', merge.commit.slice(0, 8), '--wait']);
    expect(await parents(revert.commit)).toEqual([merge.commit]);
    expect(model.requests).toHaveLength(calls);
    const files = ['greeting.txt', 'by-hand.txt', 'farewell.txt'].map((path) => repo.readFile(path, branch));
    expect(await Promise.all(files)).toEqual(['Hello, world\n', 'mine\n', null]);
    expect(await repo.api('GET', `/pulls/${number}`)).toMatchObject({
      draft: false,
      body: expect.stringContaining(revert.commit),
    });
    const statuses = () => repo.api('GET', `/commits/${revert.commit}/statuses`);
    await expect.poll(statuses, PATIENTLY).toMatchObject([{ context: 'pullwright/proof', status: 'success' }]);
    expect(await tasks()).toHaveLength(4);
  }, 400_000);

  test("by polling: a review's comments are one task, findings stand on their lines, and closing cancels", async () => {
    const finding = { path: 'work.txt', line: 2, severity: 'minor', message: 'Spell it out.' };
    const repo = await gitea.createRepo({ files: { 'review.sh': review(7, [finding]) } });
    const { settle, poll, log, untilLogged, until } = await watch(gitea, repo);
    const number = await labelledPull(repo);
    const comments = [
      { path: 'work.txt', line: 1, body: 'RUN echo three >> work.txt' },
      { path: 'work.txt', line: 2, body: 'And this one.' },
    ];
    // From now on only a change of the pull request's time makes a poll read its comments.
    await poll();
    await setTimeout(1100);
    await poll();
    await repo.review(number, { body: 'Two things.', comments }, gitea.maintainer);
    await repo.review(number, { event: 'REQUEST_CHANGES', body: 'Delete it all.' }, gitea.outsider);
    const [change, ...others] = await settle();
    await repo.comment(number, '/review');
    const [reviewed] = await settle();
    expect([reviewed.error, others]).toEqual([null, []]);
    expect(await log(change.id)).toMatch(/Two things\..*work\.txt, line 1.*work\.txt, line 2.*And this one/s);
    expect(await repo.readFile('work.txt', 'work')).toBe('one\ntwo\nthree\n');
    const ours = (await repo.api('GET', `/pulls/${number}/reviews`)).findLast(({ user }) => user.login === 'bot');
    expect(await repo.api('GET', `/pulls/${number}/reviews/${ours.id}/comments`)).toMatchObject([
      { position: 2, body: expect.stringContaining('Spell it out.') },
    ]);

    await repo.comment(number, '/fix\nRUN sleep 600');
    const [fix] = await poll();
    await untilLogged(fix.id, 'Constraints');
    expect(await log(fix.id)).toMatch(/^(?!.*Delete it all).*work\.txt:2 \(minor\): Spell it out/s);
    await repo.close(number);
    await poll();
    expect(await until(fix.id)).toMatchObject({ terminalReason: 'cancelled_pr_closed' });
  });

  test('a pull request in the style of the house is signed, waits for its checks and review, and merges', async () => {
    const repo = await gitea.createRepo({ files: {}, botAccess: 'admin', private: true });
    const template = '\ufeff<!-- Say why. -->\r\n## Why\r\n\r\n- [ ] Tested\r\n';
    const files = {
      ...rules('validation: [ls hello]\nauto_merge: {enabled: true}'),
      '.gitea/PULL_REQUEST_TEMPLATE.md': template,
    };
    await repo.commit(files, { message: 'chore(ci): add the rules' });
    await repo.api('POST', '/branch_protections', { rule_name: 'main', required_approvals: 1 });
    await repo.api('POST', '/branch_protections', {
      rule_name: '*/*',
      enable_push: true,
      require_signed_commits: true,
    });
    const agent = String.raw`cat > hello; cp /opt/propr/attachments/* .
      printf '<!-- Say why. -->\n## Why\nPeople asked.\n- [x] Tested\n\n<commit-message>\nfeat(ui): greet\n\nPoliteness.\n'
      printf '</commit-message>\n<pr-title>feat(ui): greet visitors</pr-title>'`;
    const pw = await watching(gitea, repo, { coder: agent }, await giveTheBotAKey(gitea));

    const [repository] = await pw.repos.list();
    expect(await diagnoseBranchRules(pw, repository)).toEqual([]);
    const unsigned = new Environment({});
    expect(await diagnoseBranchRules({ ...pw, environment: unsigned }, repository)).toMatchObject([
      {
        status: 'problem',
        subject: expect.stringContaining(`${repo.fullName}, branch 1/`),
        detail: 'Commits must be signed.',
      },
      { status: 'problem', subject: expect.stringContaining('branch pullwright/') },
    ]);

    const number = await repo.createIssue();
    const onIssue = await attach(gitea, repo, `${number}`, 'screen.png', PNG);
    await attach(gitea, repo, `${number}`, 'notes.txt', Buffer.from('Not an image'));
    const inComment = await attach(
      gitea,
      repo,
      `comments/${(await repo.comment(number, 'See this')).id}`,
      'b.png',
      PNG,
    );
    await repo.label(number, 'AI');
    const [task] = await pw.ended(1);
    expect(task.error).toBeNull();
    await pw.flush();

    const prompt = await repo.readFile('hello', task.branch);
    expect(prompt).toMatch(/\n<!-- Say why\. -->\n## Why\n.*- chore\(ci\): add the rules/s);
    expect(await repo.readFile(prompt.match(/\d-notes\.txt/)[0], task.branch)).toBe('Not an image');
    for (const id of [onIssue, inComment]) {
      const [, name] = prompt.match(new RegExp(`/opt/propr/attachments/(\\d-\\S*${id}\\.png)`));
      expect(await repo.readFile(name, task.branch)).toBe(PNG.toString());
    }
    expect(eventsOf(await pw.tasks.detail(task.id), 'attachment.skipped')).toEqual([]);
    const [pull] = await repo.pulls();
    expect(pull).toMatchObject({ title: 'feat(ui): greet visitors', requested_reviewers: [{ login: 'maintainer' }] });
    expect(pull.body).toContain('summary\n\n> ## Why\n> People asked.\n> - [x] Tested\n\n<!-- /pullwright-summary');
    expect((await repo.api('GET', `/git/commits/${task.commit}`)).commit).toMatchObject({
      message: 'feat(ui): greet\n\nPoliteness.\n\nRefs #1\n',
      verification: { verified: true },
    });
    expect(await repo.api('GET', `/commits/${task.commit}/statuses`)).toMatchObject([
      { description: 'Passed: ls hello (exit 0: hello)' },
    ]);

    const stepUntil = (text: RegExp) =>
      expect.poll(() => pw.step().then(() => pw.said(pull.number)), PATIENTLY).toMatch(text);
    await repo.api('POST', `/statuses/${task.commit}`, { context: 'ci', state: 'pending' });
    await stepUntil(/waiting.*still running/);
    await repo.api('POST', `/statuses/${task.commit}`, { context: 'ci', state: 'success' });
    await stepUntil(/waiting.*approvals/);
    await repo.review(pull.number, { event: 'APPROVE' });
    await stepUntil(/Merged automatically/);
    expect(await repo.readFile('hello')).toBe(prompt);
    expect(await repo.comments(pull.number)).toHaveLength(1);
  });

  test('a race opens one pull request: the best by proof, then by review', async () => {
    const repo = await gitea.createRepo({ files: rules('validation: [test ! -f broken]') });
    const pw = await watching(gitea, repo, {
      judge: REVIEWER,
      fair: 'echo quality 6 > work',
      good: 'echo quality 9 > work; echo "<pr-title>The good one</pr-title>"',
      red: 'echo quality 10 > broken',
    });
    const number = await repo.createIssue({ labels: ['race', 'llm-fair', 'llm-good', 'llm-red', 'AI'] });
    const entrants = (await pw.ended(6)).slice(0, 3);

    const { fair, good, red } = Object.fromEntries(entrants.map((task) => [task.agent, task]));
    const pulls = await repo.pulls();
    expect(pulls).toMatchObject([
      { title: 'The good one', head: { ref: good.branch }, requested_reviewers: [{ login: 'maintainer' }] },
    ]);
    expect(pulls[0].body).toContain(
      [
        `1. \`good\` (**this one**): checks passed, review 9/10, cost unmetered, branch \`${good.branch}\``,
        `2. \`fair\`: checks passed, review 6/10, cost unmetered, branch \`${fair.branch}\``,
        `3. \`red\`: checks failed, cost unmetered, branch \`${red.branch}\``,
      ].join('\n'),
    );
    expect(await repo.api('GET', `/commits/${good.commit}/statuses`)).toMatchObject([{ status: 'success' }]);
    expect((await pw.tasks.get(good.id)).pullRequest.number).toBe(pulls[0].number);
    expect(await pw.stateLabels(number)).toEqual(['AI-done']);
    expect((await pw.said(number)).match(/Another attempt won the race: \[pull request #2/g)).toHaveLength(2);
  });
});
