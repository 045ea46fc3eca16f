import { afterAll, beforeAll, expect, test } from 'vitest';
import { startFakeGitHub } from '../support/fake-github.js';
import { startModelServer } from '../support/model-server.js';
import { Installation } from '../support/service.js';

const SECRET = 'a-webhook-secret';
const PATIENTLY = { timeout: 110_000, interval: 100 };

let github;
let model;
let installation;
let service;

beforeAll(async () => {
  [github, model] = await Promise.all([startFakeGitHub(), startModelServer()]);
  const webhooksOnly = { GH_WEBHOOK_SECRET: SECRET, POLLING_INTERVAL_MS: '3600000' };
  installation = new Installation({ ...github.appEnv, ...model.env, ...webhooksOnly });
  service = await installation.serve();
});
afterAll(async () => {
  await installation?.dispose();
  await Promise.all([github?.stop(), model?.close()]);
});

async function labelAnIssue(agent: string, files?: Record<string, string>) {
  const repo = await github.createRepo({ private: true, files });
  await service.client.addRepository({ source: repo.url });
  const number = await repo.createIssue({ title: 'Add a greeting', labels: [`llm-${agent}`, 'AI'] });
  expect((await repo.deliverWebhook(`${service.url}/webhook`, 'another secret', number)).status).toBe(401);
  expect((await repo.deliverWebhook(`${service.url}/webhook`, SECRET, number)).ok).toBe(true);
  const tasks = async () => (await service.client.listTasks({ repository: repo.fullName })).tasks;
  await expect.poll(tasks, PATIENTLY).toHaveLength(1);
  const task = await service.waitForTask((await tasks())[0].id);
  const stateLabels = async () => (await repo.labels(number)).filter((name) => name.startsWith('AI-'));
  return { repo, number, task, stateLabels };
}

test("an issue becomes a pull request although the App's token ends during the run", async () => {
  model.script = ({ turn }) => {
    if (turn === 1) github.revokeAppTokens();
    return [{ run: 'echo Hello > hello.txt' }, { say: `@everyone Closes #9 ${'x'.repeat(70_000)}` }];
  };
  const { repo, number, task, stateLabels } = await labelAnIssue('claude', {
    '.propr/workflow.yml': 'validation: [cat hello.txt]\n',
  });

  expect(task).toMatchObject({ error: null, state: 'completed' });
  const [pull] = await repo.pulls();
  expect(await repo.diff(pull.number)).toContain('+Hello');
  expect(pull.body.match(/@\w+|Closes #\d+/g)).toEqual([`Closes #${number}`]);
  expect(pull.body).toMatch(/Cost: (under )?\$/);
  await expect.poll(stateLabels, PATIENTLY).toEqual(['AI-done']);
  await expect.poll(() => repo.state.issue(pull.number).pull.reviewers, PATIENTLY).toEqual(['maintainer']);
  expect(repo.state.statuses).toMatchObject([{ context: 'pullwright/proof', state: 'success' }]);
  expect(await repo.comments(number)).toHaveLength(1);
});

test('a workflow file that the App may not push is kept, explained, and published by a retry with no agent', async () => {
  const command = 'mkdir -p .github/workflows; echo "# run" >> .github/workflows/ci.yml';
  await service.json(['agent', 'add', 'ci-writer', '--type', 'command', '--command', command]);
  const { repo, number, task, stateLabels } = await labelAnIssue('ci-writer');

  expect(task).toMatchObject({ state: 'failed', commit: null });
  await expect.poll(stateLabels, PATIENTLY).toEqual(['AI-failed']);
  expect(await repo.comments(number)).toMatchObject([{ body: expect.stringContaining('"workflows" permission') }]);
  expect(await repo.pulls()).toEqual([]);

  for (const { permissions } of [github.server.app, ...github.server.grants.values()]) {
    if (permissions) permissions.workflows = 'write';
  }
  const retry = await service.waitForTask((await service.client.retryTask({ id: task.id })).id);
  expect(await repo.readFile('.github/workflows/ci.yml', retry.branch)).toBe('# run\n');
  await expect.poll(stateLabels, PATIENTLY).toEqual(['AI-done']);
});
