import { once } from 'node:events';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { expect, onTestFinished, vi } from 'vitest';
import { topicsNamed } from '../../support/scheduled.js';
import { rules, watching } from '../issues/support.js';

const WEBHOOK_SECRET = 'a sample webhook secret';
const CONCERN = { kind: 'mcp_unavailable', message: 'The agent could not use the MCP server `wiki`.' };
const AGENT = `eval "$(sed -n 's/^RUN //p' | head -n 1)"`;

/** A pull request of ours that has a concern, where auto-merge is on. */
async function needingReview(forge) {
  const repo = await forge.createRepo({ files: rules('validation: ["true"]\nauto_merge: {enabled: true}') });
  const pw = await watching(forge, repo, { coder: AGENT }, { GH_WEBHOOK_SECRET: WEBHOOK_SECRET });
  const runAgent = pw.runs.agent.bind(pw.runs);
  vi.spyOn(pw.runs, 'agent').mockImplementationOnce((run) => run.addConcern(CONCERN).then(() => runAgent(run)));
  const { issue, task, number } = await pw.openPull('touch one; echo Added one.');
  const { pullRequests } = pw.repos.forge(await pw.repos.get(task.repositoryId));
  const pull = () => pullRequests.get(number);
  const statusOf = async ({ commit }) => (await pullRequests.checks(commit)).map(({ state }) => state);
  // Gitea refuses a merge while it is still looking for conflicts.
  const expectMerge = () =>
    expect.poll(() => pw.step().then(pull), { timeout: 30_000, interval: 300 }).toMatchObject({ state: 'merged' });
  return { repo, pw, issue, task, number, pull, statusOf, expectMerge };
}

/** From a concern to a merge, on any forge, by polling. */
export async function approvalStory(forge) {
  const { repo, pw, issue, task, number, pull, statusOf, expectMerge } = await needingReview(forge);
  async function followUp(script: string) {
    await repo.comment(number, `RUN ${script}`);
    const [later] = await pw.settle();
    await expect.poll(async () => (await pull()).headCommit, { timeout: 30_000 }).toBe(later.commit);
    return later;
  }
  async function approve(as = forge.maintainer) {
    await repo.review(number, { event: 'APPROVE' }, as);
    await pw.poll();
  }

  expect(task).toMatchObject({ outcome: 'needs_review', concerns: [CONCERN] });
  expect(await pull()).toMatchObject({ draft: false, body: expect.stringMatching(/^Closes.*Needs review.*`wiki`/s) });
  await approve(forge.outsider);
  expect(await statusOf(task)).toEqual(['pending']);
  await approve();
  expect(await statusOf(task)).toEqual(['success']);

  await followUp('touch two; echo Added two.');
  expect((await pull()).body).toMatch(/Added one.*Changed since.*Added two.*Needs review/s);
  const last = await followUp(`touch three; echo '<pr-summary>Adds three files.</pr-summary>'`);
  expect((await pull()).body).toMatch(/summary\n\n> Adds three files/);
  expect((await pull()).body).not.toMatch(/Added (one|two)/);
  await pw.poll();
  await pw.step();
  expect([last.outcome, await statusOf(last), await pw.stateLabels(issue), (await pull()).state]).toEqual([
    'needs_review',
    ['pending'],
    ['AI-needs-review'],
    'open',
  ]);

  await approve();
  await expectMerge();
  expect([await statusOf(last), await pw.said(number)]).toEqual([
    ['success'],
    expect.stringMatching(/`maintainer` approved/),
  ]);
}

/** An approval arrives by webhook alone, is dismissed, and is given again. */
export async function webhookApprovalStory(forge) {
  const { repo, pw, task, number, pull, statusOf, expectMerge } = await needingReview(forge);
  pw.startScheduler(topicsNamed(pw, 'issue-delivery', 'pull-delivery', 'reconcile', 'outbox'));
  const server = createServer(async (request, response) => {
    await pw.intake.receiveWebhook(new Headers(request.headers as Record<string, string>), await buffer(request));
    response.end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  const url = `http://127.0.0.1:${server.address().port}/webhook`;
  // Gitea sends its own deliveries; GitHub's stand-in is told to.
  await repo.addWebhook?.(url, WEBHOOK_SECRET);
  async function approve() {
    const review = await repo.review(number, { event: 'APPROVE' });
    await repo.deliverWebhook?.(url, WEBHOOK_SECRET, number, 'submitted', 'pull_request_review');
    await expect.poll(() => pw.flush().then(() => statusOf(task))).toEqual(['success']);
    return review;
  }

  expect(await statusOf(task)).toEqual(['pending']);
  await repo.dismissReview(number, (await approve()).id);
  await pw.poll();
  await pw.step();
  expect([await statusOf(task), (await pull()).state]).toEqual([['pending'], 'open']);
  await approve();
  await expectMerge();
}
