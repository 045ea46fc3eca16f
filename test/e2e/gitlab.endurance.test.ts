import { expect, onTestFinished, test } from 'vitest';
import { AGENT } from '../features/pull-requests/bench.js';
import { startFakeGitLab } from '../support/fake-gitlab.js';
import { testService } from '../support/service.js';

const SECRET = 'a-webhook-secret';
const PATIENTLY = { timeout: 60_000, interval: 100 };

test('on GitLab, a label becomes a merge request, a comment on a line a follow-up, and a failed job a fix', async () => {
  const gitlab = await startFakeGitLab();
  onTestFinished(() => gitlab.stop());
  const repo = await gitlab.createRepo({
    private: true,
    files: { '.propr/workflow.yml': 'validation: [cat hi.txt]\nfix_ci: true\n' },
  });
  const service = await testService({ GH_WEBHOOK_SECRET: SECRET, POLLING_INTERVAL_MS: '3600000' });
  await service.json(['forge', 'connect', 'gitlab', '--url', gitlab.url], { input: gitlab.bot.token });
  await service.json(['agent', 'add', 'coder', '--type', 'command', '--command', AGENT]);
  await service.json(['repo', 'add', repo.fullName, '--forge', 'gitlab']);
  const deliver = (payload, secret = SECRET) => repo.deliverWebhook(`${service.url}/webhook`, secret, payload);
  async function endedTask(count: number) {
    const tasks = async () => (await service.client.listTasks({ repository: repo.fullName })).tasks;
    await expect.poll(tasks, PATIENTLY).toHaveLength(count);
    return service.waitForTask((await tasks())[0].id);
  }

  // The merge request will be !1, which must not be confused with this.
  await repo.createIssue({ title: 'House style', body: 'Greet warmly.' });
  const body = String.raw`RUN echo Hello > hi.txt; printf 'Done.\n\n/merge\n/close\n\nImplements #1'`;
  const iid = await repo.createIssue({ title: 'Add a greeting', body, labels: ['llm-coder', 'AI'] });
  expect((await deliver({ object_kind: 'issue', object_attributes: { iid } }, 'another')).status).toBe(401);
  await deliver({ object_kind: 'issue', object_attributes: { iid } });
  const task = await endedTask(1);
  expect(task).toMatchObject({ error: null, state: 'completed', pullRequest: { number: 1 } });
  const [request] = await repo.pulls();
  expect(request).toMatchObject({ draft: false, description: expect.stringMatching(/^Closes #2\b.*\/merge/s) });
  await expect.poll(() => repo.labels(iid), PATIENTLY).toContain('AI-done');
  await expect.poll(async () => (await repo.comments(iid))[0].body, PATIENTLY).toContain('[pull request !1]');
  await expect
    .poll(() => repo.state.statuses, PATIENTLY)
    .toMatchObject([{ name: 'pullwright/proof', status: 'success' }]);

  const remark = String.raw`As #1 says:
RUN echo 'Hello, friend' > hi.txt; printf 'Warmer.\n\n/approve'`;
  await repo.review(1, { event: 'REQUEST_CHANGES', comments: [{ path: 'hi.txt', line: 1, body: remark }] });
  await deliver({ object_kind: 'note', merge_request: { iid: 1 } });
  const followUp = await endedTask(2);
  expect(followUp).toMatchObject({ error: null, state: 'completed' });
  expect(await repo.readFile('hi.txt', request.source_branch)).toBe('Hello, friend\n');
  const { stdout: prompt } = await service.cli(['task', 'logs', followUp.id]);
  expect(prompt).toMatch(/Follow up on pull request !1 .*Greet warmly/s);
  const onLine = async () => (await repo.pullComments(1)).filter(({ position }) => position);
  await expect.poll(onLine, PATIENTLY).toMatchObject([{ body: remark }, { author: { id: gitlab.bot.id } }]);
  expect(prompt).toMatch(/@@ -0,0 \+1 @@.*\+Hello/s);

  const jobs = [{ name: 'unit', status: 'failed', log: 'expected a farewell\nRUN echo Bye > bye.txt\n' }];
  repo.addPipeline({ sha: 'f'.repeat(40), sourceSha: followUp.commit, status: 'failed', jobs });
  await deliver({ object_kind: 'pipeline', merge_request: { iid: 1 } });
  expect(await endedTask(3)).toMatchObject({ error: null, state: 'completed', title: 'Fix the failed checks' });
  expect(await repo.readFile('bye.txt', request.source_branch)).toBe('Bye\n');
  expect(await repo.comments(1)).toEqual([]);
  expect(repo.state.quickActions).toEqual([]);
});
