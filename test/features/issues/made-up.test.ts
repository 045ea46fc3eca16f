import { expect, onTestFinished, test } from 'vitest';
import { pollRepository } from '../../../src/app/intake/topics.js';
import { startMadeUpForge } from '../../adapters/made-up/forge.js';
import { madeUpTracker } from '../../adapters/made-up/tracker.js';
import { testInstance } from '../../support/instance.js';
import { AGENT } from '../pull-requests/bench.js';

async function setUp({ hasOwnTracker = false } = {}) {
  const [forge, desk] = [startMadeUpForge(), madeUpTracker()];
  onTestFinished(forge.stop);
  const pw = await testInstance({}, { moreForges: forge.moreForges, moreTrackers: desk.moreTrackers });
  await pw.accounts.add({ alias: 'coder', type: 'command', command: AGENT });
  const repo = forge.createRepo();
  const options = { backfill: false, ...(hasOwnTracker && { tracker: desk.address }) };
  const { repository } = await pw.intake.addRepository(`${repo.url}/-/issues`, options);
  /** Gives the newest task. */
  async function poll() {
    await pw.flush();
    await pollRepository(pw, repository);
    await pw.flush();
    return (await pw.tasks.list({}))[0];
  }
  async function work() {
    const task = await pw.until((await poll()).id);
    await pw.flush();
    return task;
  }
  const items = () => pw.db.selectFrom('work_items').select(['kind', 'state']).orderBy('id').execute();
  return { pw, repo, desk: desk.person, poll, work, items };
}
const bodies = (comments) => comments.map(({ body }) => body);

test('an issue with a key such as ENG-1 becomes a pull request on a forge with deep paths, once', async () => {
  const { repo, desk, work, poll } = await setUp({ hasOwnTracker: true });
  const key = desk.createIssue({ title: 'Add a file', body: 'RUN touch work', labels: ['AI'] });
  const task = await work();
  expect(task).toMatchObject({ outcome: 'done', issueKey: 'ENG-1', issueNumber: null, repository: repo.fullName });
  expect(repo.pulls).toMatchObject([{ number: 1, body: expect.stringContaining('ENG-1') }]);
  expect(desk.labels(key)).toEqual(['AI', 'AI-done']);
  expect(bodies(desk.comments(key))).toEqual([expect.stringContaining('/pulls/1')]);
  expect((await poll()).id).toBe(task.id);
});

test('issue 1 and pull request 1 are not mistaken for each other', async () => {
  const { repo, work, poll, items } = await setUp();
  const key = repo.createIssue({ body: 'RUN touch first', labels: ['AI'] });
  const first = await work();
  expect([key, first.pullRequest.number]).toEqual(['1', 1]);

  repo.commentOnPull(1, 'RUN touch second');
  const followUp = await work();
  expect(followUp).toMatchObject({ jobType: 'processPullRequestComment', outcome: 'done' });
  expect(bodies(repo.comments(key))).toEqual([expect.stringContaining(first.id)]);
  expect(bodies(repo.pulls[0].comments).at(-1)).toContain(followUp.id);
  expect(repo.readFile('second', first.branch)).not.toBeNull();
  expect((await poll()).id).toBe(followUp.id);
  expect((await items()).map(({ kind }) => kind)).toEqual(['issue', 'pull_request']);
});

test.for([
  ['is closed', (repo) => repo.closePull(1)],
  ['gets /stop', (repo) => repo.commentOnPull(1, '/stop')],
])("the retry of a pull request's first task is cancelled when the pull request %s", async ([, act]) => {
  const { pw, repo, work, poll } = await setUp();
  repo.commit({ '.propr/workflow.yml': 'validation: [test -e mended]\nlimits: {max_repair_rounds: 0}\n' });
  repo.createIssue({ body: 'RUN if [ -e half ]; then echo again; sleep 600; else touch half; fi', labels: ['AI'] });
  const first = await work();
  expect(first).toMatchObject({ outcome: 'checks_failed', pullRequest: { number: 1 } });
  await poll();
  const retry = await pw.tasks.retry(first.id, {});
  await pw.until(retry.id, ({ state }) => state === 'running');

  act(repo);
  await poll();
  expect((await pw.tasks.get(retry.id)).state).toBe('cancelled');
});
