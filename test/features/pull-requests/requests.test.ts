import { once } from 'node:events';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { startFakeGitHub } from '../../support/fake-github.js';
import { topicsNamed } from '../../support/scheduled.js';
import { labelledPull, watch } from './bench.js';

let github;
beforeAll(async () => {
  github = await startFakeGitHub();
});
afterAll(() => github?.stop());

/** With no worker, so that tasks stay as intake made them. */
async function setUp(env = {}) {
  const service = await watch(github, await github.createRepo(), env);
  await service.stopWorker();
  const number = await labelledPull(service.repo);
  const writer = (login: string) => {
    service.repo.state.access[login] = 'write';
    return github.createUser(login);
  };
  async function say(body: string, as?) {
    await service.repo.comment(number, body, as);
    return service.poll();
  }
  return { ...service, number, writer, say };
}

test('only a request by a writer, on a pull request that called us in, starts work', async () => {
  const { repo, number, poll, say, writer, bodies } = await setUp();
  await repo.commit({ 'other.txt': 'x' }, { newBranch: 'other' });
  const other = await repo.createPull('other');
  (await repo.comment(other, 'Said before the label')).created_at = new Date(Date.now() - 5000).toISOString();
  expect(await poll()).toEqual([]);
  await repo.label(other, 'ai');

  await repo.comment(number, 'Rename it', github.outsider);
  await repo.comment(number, '/review', github.outsider);
  await repo.comment(number, 'Rename it', writer('lint[bot]'));
  await repo.comment(number, 'Rename it', writer('coverage-bot'));
  (await repo.comment(number, 'From a ghost')).user = null;
  for (const body of ['LGTM', '@alice what now?', '> /review']) await repo.comment(number, body);
  await repo.review(number, {
    event: 'APPROVE',
    body: 'A nit',
    comments: [{ path: 'work.txt', line: 1, body: 'Nit' }],
  });
  const said = (await bodies(number)).length;
  expect(await poll()).toEqual([]);
  expect(await bodies(number)).toHaveLength(said);

  // The token is a person's: what they write by hand counts, and what we post as them does not.
  expect(await say('Rename it', github.bot)).toMatchObject([{ title: 'Rename it', requestedBy: 'bot' }]);
  expect((await bodies(number)).at(-1)).toContain('**Queued.**');
  expect(await poll()).toEqual([]);
});

test("a person's pull request gets the repository's default agent", async () => {
  const { repos, say } = await setUp();
  const [{ id }] = await repos.list();
  await repos.update(id, { defaultAgent: { agent: 'coder', model: 'large' } });
  expect(await say('Rename it')).toMatchObject([{ agent: 'coder', model: 'large' }]);
});

test('with followup_requires_mention, only mentions and commands do', async () => {
  const { say } = await setUp({ FOLLOWUP_REQUIRES_MENTION: 'true' });
  expect(await say('Rename it')).toEqual([]);
  expect(await say('@bot rename it')).toHaveLength(1);
  expect(await say('/merge')).toMatchObject([{ jobType: 'processMergeConflict' }]);
});

test('commands choose models, are acknowledged, and are answered with their usage when wrong', async () => {
  const { repo, number, say, poll, all, lastComment } = await setUp();
  const models = async (body: string) => (await say(body)).map((task) => task.model);
  const command = await repo.comment(number, '  /Review small, llm-coder-large coder\r\n');
  expect((await poll()).map((task) => task.model)).toEqual(['small', 'large']);
  expect(JSON.stringify(command.reacted)).toContain('eyes');

  expect(await models('/use large rename it')).toEqual(['large']);
  expect(await models('Add a test')).toEqual(['small']);
  expect(await models('/switch large')).toEqual([]);
  expect(await lastComment(number)).toContain('uses `coder` with `large`');
  expect(await models('/fix')).toEqual(['large']);

  for (const [body, answer] of [
    ['/ultrafix goal=12', /"goal=12" is not a valid option.*Usage: `\/ultrafix/s],
    ['/review nosuch', /names no agent.*Usage: `\/review/s],
    ['/use large', /gives no instructions.*Usage: `\/use/s],
    ['/switch', /names no model.*Usage: `\/switch/s],
    ['/merge squash', /Usage: `\/merge`/],
    ['/reveiw', /no command `\/reveiw`.*`\/review \[model…\]`/s],
  ] as const) {
    expect(await say(body)).toEqual([]);
    expect(await lastComment(number)).toMatch(answer);
  }

  await say('/stop');
  expect(new Set((await all()).map((task) => task.terminalReason))).toEqual(new Set(['cancelled_by_user']));
  await say('/stop');
  expect(await lastComment(number)).toContain('Nothing to stop');
});

test.each([
  ['the same words', () => 'Noted. I will track this.', 1],
  ['new words', (count: number) => `Tracked as ticket ${count}.`, 3],
  ['a wrong command', () => '/ultrafix now', 0],
])('an ordinary account that answers each of our comments with %s runs dry', async (_, answer, tasks) => {
  const { number, say, writer, all, bodies } = await setUp({ FOLLOWUP_DAILY_LIMIT: '3' });
  const responder = writer(`responder${tasks}`);
  const ours = async () => (await bodies(number)).filter((body) => body.startsWith('<!-- pullwright:')).length;
  await say('Rename it');
  let answered = 0;
  while (answered < (await ours()) && answered < 10) await say(answer(++answered), responder);
  expect(answered).toBeLessThanOrEqual(5);
  expect(await all()).toHaveLength(1 + tasks);
});

test('a fork that takes no push gets an explanation, and can still be reviewed', async () => {
  const { repo, number, say, lastComment } = await setUp();
  repo.state.issue(number).pull.fork = (await github.createRepo()).state;
  expect(await say('Rename it')).toEqual([]);
  expect(await lastComment(number)).toContain('allow edits by maintainers');
  expect(await say('/review')).toHaveLength(1);
});

test('by webhook, a comment and a review start tasks, and closing the pull request cancels them', async () => {
  const secret = 'a-webhook-secret';
  const service = await setUp({ GH_WEBHOOK_SECRET: secret });
  const { repo, number, intake, all, lastComment } = service;
  const receiver = createServer(async (request, response) => {
    await intake.receiveWebhook(new Headers(request.headers), await buffer(request));
    response.end();
  });
  await once(receiver.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void receiver.close().closeAllConnections());
  // Without the poll, which could do a delivery's work.
  service.startScheduler(topicsNamed(service, 'issue-delivery', 'pull-delivery', 'reconcile'));
  async function deliver(event: string, action: string, states: string[]) {
    await repo.deliverWebhook(`http://127.0.0.1:${receiver.address().port}`, secret, number, action, event);
    await expect.poll(async () => (await all()).map((task) => task.terminalReason ?? task.state)).toEqual(states);
  }

  await repo.comment(number, 'Rename it');
  await deliver('issue_comment', 'created', ['queued']);
  await repo.review(number, { event: 'COMMENT', comments: [{ path: 'work.txt', line: 1, body: 'And this' }] });
  await deliver('pull_request_review', 'submitted', ['queued', 'queued']);
  await repo.close(number);
  await deliver('pull_request', 'closed', ['cancelled_pr_closed', 'cancelled_pr_closed']);
  await expect.poll(() => service.flush().then(() => lastComment(number))).toContain('**Cancelled.**');
});
