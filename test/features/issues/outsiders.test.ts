import { afterAll, beforeAll, expect, test } from 'vitest';
import { startFakeGitHub } from '../../support/fake-github.js';
import { eventsOf } from '../../support/instance.js';
import { labelledPull, watch } from '../pull-requests/bench.js';

let github;
beforeAll(async () => {
  github = await startFakeGitHub();
});
afterAll(() => github?.stop());

async function setUp() {
  const repo = await github.createRepo({ files: { '.propr/workflow.yml': 'network: {mode: open}\nvalidation: []' } });
  const pw = await watch(github, repo);
  const restrictions = async ({ id }) => eventsOf(await pw.tasks.detail(id), 'network.restricted');
  async function label(as, script: string) {
    const number = await repo.createIssue({ body: `RUN ${script}`, as });
    await repo.label(number, 'AI');
    return (await pw.settle())[0];
  }
  return { ...pw, restrictions, label };
}

test("an outsider's issue gets the restricted network, as do its retry and its follow-up", async () => {
  const { repo, label, restrictions, retry, settle, tasks } = await setUp();
  const restricted = [{ mode: 'restricted', message: expect.stringContaining('because issue #1 was written by') }];

  const failed = await label(github.outsider, 'test -e /home/node/workspace/first || { echo 1 > first; exit 1; }');
  expect(await restrictions(failed)).toMatchObject(restricted);
  const retried = await retry(failed.id);
  expect(await restrictions(retried)).toMatchObject(restricted);

  await repo.comment((await tasks.get(retried.id)).pullRequest.number, 'RUN echo 2 > second');
  const [followUp] = await settle();
  expect(await restrictions(followUp)).toMatchObject(restricted);
});

test("a maintainer's issue keeps the open network, and so does an outsider's when an administrator says so", async () => {
  const { repo, label, restrictions, settings, settle } = await setUp();
  const own = await label(github.maintainer, 'echo 1 > first');
  await repo.comment(own.pullRequest.number, 'RUN echo 2 > second');
  const [followUp] = await settle();
  await settings.update('agent_network_restrict_outsiders', 'false');
  const theirs = await label(github.outsider, 'echo 1 > first');

  for (const task of [own, followUp, theirs]) expect([task.outcome, await restrictions(task)]).toEqual(['done', []]);
});

test("a pull request that an outsider opened from the repository's own branch is restricted", async () => {
  const { repo, restrictions, settle } = await setUp();
  const number = await labelledPull(repo);
  repo.state.issue(number).user = github.outsider;
  await repo.comment(number, 'RUN echo 2 > second');

  const [task] = await settle();
  expect(await restrictions(task)).toMatchObject([
    { message: expect.stringContaining('was opened by someone without') },
  ]);
});
