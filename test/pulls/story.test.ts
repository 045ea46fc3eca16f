import { setTimeout } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { giteaMissing, startGitea } from '../support/gitea.js';
import { startModelServer } from '../support/model-server.js';
import { testInstallation } from '../support/service.js';
import { labelledPull, review, watch } from './bench.js';

const SECRET = 'a-webhook-secret';
const PATIENTLY = { timeout: 110_000, interval: 200 };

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
      const greeting = text.includes('these checks fail') ? 'Hello' : 'Hallo';
      return [{ run: `echo ${greeting} > greeting.txt` }, { say: 'All tests pass.' }];
    });
    onTestFinished(() => model.close());
    const env = { ...gitea.env, ...model.env, POLLING_INTERVAL_MS: '3600000', GH_WEBHOOK_SECRET: SECRET };
    const service = await testInstallation(env).serve();
    await service.client.addRepository({ source: repo.url });
    await repo.addWebhook(`${service.url}/webhook`, SECRET);
    const tasks = async () => (await service.client.listTasks({})).tasks.reverse();
    async function ended(count: number) {
      await expect.poll(tasks, PATIENTLY).toHaveLength(count);
      const task = await service.waitForTask((await tasks())[count - 1].id);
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
    const ours = (await repo.api('GET', `/pulls/${number}/reviews`)).find(({ user }) => user.login === 'bot');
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
});
