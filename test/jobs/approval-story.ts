import { expect, vi } from 'vitest';
import { rules, watching } from './support.js';

const CONCERN = { kind: 'mcp_unavailable', message: 'The agent could not use the MCP server `wiki`.' };
const AGENT = `eval "$(sed -n 's/^RUN //p' | head -n 1)"`;

/** From a concern to a merge, on any forge. */
export async function approvalStory(forge) {
  const repo = await forge.createRepo({ files: rules('validation: ["true"]\nauto_merge: {enabled: true}') });
  const pw = await watching(forge, repo, { coder: AGENT });
  const runAgent = pw.runs.agent.bind(pw.runs);
  vi.spyOn(pw.runs, 'agent').mockImplementationOnce((run) => run.addConcern(CONCERN).then(() => runAgent(run)));
  const { issue, task, number } = await pw.openPull('touch one; echo Added one.');
  const { pullRequests } = pw.repos.forge(await pw.repos.get(task.repositoryId));
  const pull = () => pullRequests.get(number);
  const statusOf = async ({ commit }) => (await pullRequests.checks(commit)).map(({ state }) => state);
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
  // Gitea refuses a merge while it is still looking for conflicts.
  await expect.poll(() => pw.step().then(pull), { timeout: 30_000, interval: 300 }).toMatchObject({ state: 'merged' });
  expect([await statusOf(last), await pw.said(number)]).toEqual([
    ['success'],
    expect.stringMatching(/`maintainer` approved/),
  ]);
}
