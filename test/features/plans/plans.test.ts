import { afterAll, beforeAll, expect, test } from 'vitest';
import { startFakeGitHub } from '../../support/fake-github.js';
import { makeRepository } from '../../support/git.js';
import { issue, workshop } from '../../support/workshop.js';

const answer = (...issues: object[]) => `echo '${JSON.stringify({ reply: 'Drafted.', title: 'Shop', issues })}'`;

let github;
beforeAll(async () => {
  github = await startFakeGitHub();
});
afterAll(() => github?.stop());

test('a draft is repaired once, edited and refined, and outlives a malformed answer', async () => {
  const planner = `prompt=$(cat); echo "$prompt" >&2; touch scratch; case "$prompt" in
    *"Talk nonsense"*) echo nonsense;;
    *"Why two?"*) echo '{"reply":"Because."}';;
    *"Add a third"*) ${answer(issue('b'), issue('a'), issue('c', 'a'))};;
    *"could not be used"*) ${answer(issue('a'), issue('b', 'a'))};;
    *) ${answer(issue('a', 'b'), issue('b', 'a'))};; esac`;
  const source = makeRepository({ 'src/vouchers.js': 'export function redeemVoucher() {}\n', 'README.md': 'Hi\n' });
  const { client, instance, repository, plan, inbox, caller } = await workshop(source, planner);
  instance.startScheduler(instance.topics.index);
  await instance.search.request(repository);
  await expect.poll(async () => (await instance.search.status(await instance.repos.get(repository))).files).toBe(2);

  const asked = { repository, description: 'Let people redeem a voucher', idempotencyKey: 'once' };
  const { id } = await client.createPlan(asked);
  expect((await client.createPlan(asked)).id).toBe(id);
  await expect(client.createPlan({ ...asked, description: 'Other' })).rejects.toMatchObject({ code: 'conflict' });
  const first = await plan(id, { status: 'review', error: null, title: 'Shop', revision: 1 });
  expect(first.issues).toMatchObject([issue('a'), issue('b', 'a')]);
  expect(await instance.log(first.taskId)).toMatch(/Files that may matter.*src\/vouchers\.js.*form a circle/s);
  expect((await client.getTask({ id: first.taskId })).outcome).toBe('answered');
  expect((await client.getLlmMetrics({})).outcomes).toEqual({ answered: 1 });
  expect(await inbox()).toEqual(['Plan ready for review: Shop']);

  const edited = [{ ...issue('b'), title: 'My own words' }, issue('a')];
  await client.updatePlan({ id, revision: 1, issues: edited });
  await expect(client.updatePlan({ id, revision: 1, title: 'Stale' })).rejects.toMatchObject({ code: 'conflict' });
  await expect(client.updatePlan({ id, issues: [issue('a', 'a')] })).rejects.toThrow('circle');

  await instance.stopWorker();
  const refining = await client.refinePlan({ id, message: 'Add a third' });
  await expect(client.updatePlan({ id, title: 'Meanwhile' })).rejects.toThrow('being drafted');
  await expect(client.approvePlan({ id })).rejects.toThrow('local repository');
  await client.stopTask({ id: refining.taskId });
  await plan(id, { status: 'review', issues: edited });
  await client.retryTask({ id: refining.taskId });
  instance.startWorker();
  const refined = await plan(id, { status: 'review', revision: 3, previousIssues: edited, error: null });
  expect(await instance.log(refined.taskId)).toContain('My own words');

  await client.refinePlan({ id, message: 'Why two?' });
  const { messages } = await plan(id, { status: 'review', revision: 3 });
  expect(messages.map(({ text }) => text)).toEqual(['Drafted.', 'Add a third', 'Drafted.', 'Why two?', 'Because.']);

  await client.refinePlan({ id, message: 'Talk nonsense' });
  const failed = await plan(id, { status: 'review', issues: refined.issues });
  expect(failed.error).toMatch(/could not be used, twice: It holds no JSON object/);
  const { events } = await client.getTask({ id: failed.taskId });
  expect(events.filter(({ type }) => type === 'agent.started')).toHaveLength(2);

  caller.repositoryIds = [];
  expect((await client.listPlans({})).plans).toEqual([]);
  for (const call of [client.getPlan, client.cancelPlan]) await expect(call({ id })).rejects.toThrow('no plan');
});

test('approved issues run side by side or after a merge, and a person can pause, retry and skip', async () => {
  const pinging = { ...issue('a'), body: 'Write a.txt. Ask @everyone about <Cart>.' };
  const agent = `prompt=$(cat); case "$prompt" in
    "Plan this"*) ${answer(issue('c', 'a', 'b'), pinging, issue('b'), issue('d', 'c'))};;
    *"# Add c"*) test -f a.txt && touch c.txt;;
    *"# Add d"*) sleep 600;;
    *) touch "$(echo "$prompt" | sed -n 's/^# Add //p').txt";; esac`;
  const repo = await github.createRepo();
  const { client, instance, repository, plan, inbox } = await workshop(repo.fullName, agent, github.env);
  const { issues: tracker, pullRequests } = instance.repos.forge(await instance.repos.get(repository));
  const states = (...list: string[]) => ({ issues: list.map((state) => ({ state })) });

  const { id } = await client.createPlan({ repository, description: 'A shop', maxCostUsd: 3 });
  await plan(id, { status: 'review' });
  await expect(client.approvePlan({ id, revision: 0 })).rejects.toThrow('has changed');
  await Promise.all([client.approvePlan({ id, revision: 1 }), client.approvePlan({ id })]);
  const [c, a, b] = (await plan(id, states('waiting', 'review', 'review', 'waiting'))).issues;
  expect([a, b, c].map(({ issue }) => issue.number)).toEqual([1, 2, 3]);
  expect((await tracker.issue('3')).body).toMatch(/waits for #1, #2\..*- \[ \] c\.txt exists/s);
  expect((await tracker.issue('1')).body).not.toMatch(/@everyone|<Cart>/);
  expect(await client.getTask({ id: a.taskId })).toMatchObject({ budgetUsd: 3, issueNumber: 1 });
  await expect(client.updatePlan({ id, title: 'Late' })).rejects.toThrow('already approved');

  await repo.close(b.pullRequest.number);
  await plan(id, { ...states('waiting', 'review', 'stuck', 'waiting'), progress: { stuck: 1 } });
  expect(await inbox()).toContain('Plan held up by #2: Shop');
  await client.retryTask({ id: b.taskId });
  await plan(id, states('waiting', 'review', 'review', 'waiting'));

  await client.pausePlan({ id });
  await client.skipPlanIssue({ id, key: 'b' });
  const { headCommit } = await pullRequests.get(a.pullRequest.number);
  await pullRequests.merge(a.pullRequest.number, { commit: headCommit, method: 'merge' });
  await plan(id, { status: 'paused', ...states('waiting', 'merged', 'skipped', 'waiting') });
  await client.resumePlan({ id });
  await plan(id, states('review', 'merged', 'skipped', 'waiting'));

  await client.skipPlanIssue({ id, key: 'c' });
  const { taskId } = (await plan(id, states('skipped', 'merged', 'skipped', 'working'))).issues[3];
  await expect(client.skipPlanIssue({ id, key: 'd' })).rejects.toThrow('stop its task');
  expect(await client.cancelPlan({ id })).toMatchObject({ status: 'cancelled' });
  expect(await client.getTask({ id: taskId })).toMatchObject({ state: 'cancelled' });
});

test.for(['skipped', 'removed'])('in a chain whose middle is %s, the last still waits for the first', async (how) => {
  const agent = `case "$(cat)" in "Plan this"*) ${answer(issue('a'), issue('b', 'a'), issue('c', 'b'))};; *) touch "$PROPR_TASK_ID";; esac`;
  const { client, instance, repository, plan } = await workshop(
    (await github.createRepo()).fullName,
    agent,
    github.env,
  );
  const { id } = await client.createPlan({ repository, description: 'A shop' });
  const { issues } = await plan(id, { status: 'review' });
  if (how === 'removed') await client.updatePlan({ id, issues: [issues[0], { ...issues[2], dependsOn: [] }] });
  await client.approvePlan({ id });
  if (how === 'skipped') await client.skipPlanIssue({ id, key: 'b' });
  const states = (first, last) => ({
    issues: [first, ...(how === 'skipped' ? [how] : []), last].map((state) => ({ state })),
  });
  const [{ pullRequest }] = (await plan(id, states('review', 'waiting'))).issues;

  const { pullRequests } = instance.repos.forge(await instance.repos.get(repository));
  const { headCommit } = await pullRequests.get(pullRequest.number);
  await pullRequests.merge(pullRequest.number, { commit: headCommit, method: 'merge' });
  await plan(id, states('merged', 'review'));
});

test('a plan waits for a refused token, and goes on by itself', async () => {
  const repo = await github.createRepo();
  const { client, callTool, repository, plan, inbox } = await workshop(repo.fullName, answer(issue('a')), github.env);
  const { id } = await client.createPlan({ repository, description: 'A shop' });
  await plan(id, { status: 'review', error: null });

  const grant = github.server.grants.get(github.bot.token);
  github.server.grants.delete(github.bot.token);
  await callTool('approve_plan', { id });
  await expect.poll(inbox).toContain('Work waits for the connection to github');

  github.server.grants.set(github.bot.token, grant);
  await plan(id, { error: null, issues: [{ state: 'stuck', problem: 'The agent changed nothing.' }] });
  await client.skipPlanIssue({ id, key: 'a' });
  await plan(id, { status: 'done' });
});
