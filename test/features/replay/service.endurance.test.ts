import { expect, onTestFinished, test, vi } from 'vitest';
import { accessibilityViolations, launchBrowser, screenshot } from '../../support/browser.js';
import { startFakeGitHub } from '../../support/fake-github.js';
import { startModelServer } from '../../support/model-server.js';
import { needsPostgres, startPostgres } from '../../support/postgres.js';
import { testService } from '../../support/service.js';
import { KNOWS, shortHistory } from './history.js';

const ended = (client, id) =>
  vi.waitUntil(
    async () => {
      const replay = await client.getReplay({ id });
      return replay.state !== 'running' && replay;
    },
    { timeout: 60_000, interval: 200 },
  );

test('one cap covers all agents, a higher one continues, and the page makes an agent the default', async () => {
  const model = await startModelServer(() => ({ say: 'Yes', usage: { input: 1000, output: 0 } }));
  onTestFinished(() => model.close());
  const service = await testService();
  const { client } = service;
  // Each request costs $1, and each attempt makes two.
  await client.updateSetting({ key: 'model_prices', value: { dear: { input: 1000, output: 0 } } });
  const call = `curl -sf "$ANTHROPIC_BASE_URL/v1/messages" -H "x-api-key: $ANTHROPIC_API_KEY" -d '{"model": "dear", "max_tokens": 1, "messages": [{"role": "user", "content": "Hi"}], "tools": [{"type": "web_search_20250305"}]}' >&2`;
  const envVars = { ANTHROPIC_API_KEY: 'a-dummy-key-123', ANTHROPIC_BASE_URL: model.url };
  await client.addAgent({
    alias: 'idle',
    type: 'command',
    command: `${call}; ${call}; exit 1`,
    envVars,
    default: true,
  });
  await client.addAgent({ alias: 'able', type: 'command', command: `${call} && ${call} && ${KNOWS}`, envVars });
  const repository = (await client.addRepository({ source: shortHistory() })).repository.id;
  const request = { repository, agents: [{ agent: 'idle' }, { agent: 'able' }] };

  const capped = await ended(client, (await client.startReplay({ ...request, maxCostUsd: 3 })).id);
  expect(capped).toMatchObject({
    state: 'capped',
    spentUsd: 3,
    agents: [
      { attempted: 1, costUsd: 2 },
      { attempted: 0, costUsd: 1 },
    ],
  });
  expect(model.requests).toHaveLength(3);
  expect(JSON.stringify(model.requests)).not.toContain('web_search');
  await expect(client.retryTask({ id: capped.commits[0].attempts[1].taskId })).rejects.toThrow('belongs to a replay');

  const { id } = await client.startReplay({ ...request, maxCostUsd: 10 });
  expect(await ended(client, id)).toMatchObject({
    id: capped.id,
    state: 'done',
    spentUsd: 5,
    agents: [{ solved: 0 }, { solved: 1, costPerSolvedUsd: 2, costPerAttemptUsd: 2 }],
  });
  expect(await client.getDashboard({})).toMatchObject({ isFirstRun: true, attention: [], counts: { unreadInbox: 0 } });

  const browser = await launchBrowser();
  onTestFinished(() => browser.close());
  const page = await browser.signIn(service);
  await page.goto(`/replays/${id}`);
  await page.getByRole('row', { name: /^able/ }).getByRole('button', { name: 'Make default' }).click();
  await page.getByRole('row', { name: /^able/ }).getByText('Default', { exact: true }).waitFor();
  expect(await page.locator('.replay-chart circle').count()).toBe(2);
  expect(await accessibilityViolations(page)).toEqual([]);
  await screenshot(page, 'replay');
  await page.getByRole('link', { name: /Add numbers/ }).click();
  await page.getByRole('region', { name: 'able' }).getByText('+exports.add').waitFor();
  await page.getByRole('region', { name: 'The real change' }).getByText('test/add.test.js').waitFor();
  await screenshot(page, 'replay-commit');
  await page.goto('/replays/new');
  expect(await accessibilityViolations(page)).toEqual([]);
  await page.getByRole('button', { name: 'Start replay' }).click();
  await page.getByText('1 of 2 commits on main').waitFor();
  expect(browser.problems).toEqual([]);
  expect((await client.submitTask({ repository, instruction: 'Work' })).agent).toBe('able');
});

test('on PostgreSQL, Claude Code solves the linked issue, and the merge figures stay empty', async (context) => {
  needsPostgres(context);
  const [postgres, github, model] = await Promise.all([
    startPostgres(),
    startFakeGitHub(),
    startModelServer([{ run: 'echo fixed > lib.js' }, { say: 'Mended.' }]),
  ]);
  onTestFinished(async () => void (await Promise.all([postgres.stop(), github.stop(), model.close()])));
  const files = { '.propr/workflow.yml': 'validation: [sh test/all.sh]', 'lib.js': 'broken', 'test/all.sh': 'true' };
  const repo = await github.createRepo({ private: true, files });
  const number = await repo.createIssue({ title: 'The library is broken' });
  await repo.commit(
    { 'lib.js': 'fixed', 'test/all.sh': 'grep fixed lib.js' },
    { message: `Spoiler, fixes #${number}` },
  );
  const { client } = await testService({ ...github.appEnv, ...model.env, DATABASE_URL: postgres.url });
  const repository = (await client.addRepository({ source: repo.url })).repository.id;

  const replay = await ended(client, (await client.startReplay({ repository, agents: [{ agent: 'claude' }] })).id);
  expect(replay).toMatchObject({ state: 'done', agents: [{ attempted: 1, solved: 1 }] });
  expect(replay.spentUsd).toBeGreaterThan(0);
  const sent = model.requests.map(({ text }) => text).join();
  expect(sent).toContain('The library is broken');
  expect(sent).not.toMatch(new RegExp(`Spoiler|grep fixed|${replay.commits[0].commit.slice(0, 7)}`));
  expect((await client.getFigures({})).rows).toEqual([]);
  expect(await repo.pulls()).toEqual([]);
});

test('real work goes first, and a replay that is stopped or fails asks for no attention', async () => {
  const { client } = await testService({ WORKER_CONCURRENCY: '1' });
  await client.addAgent({ alias: 'slow', type: 'command', command: 'sleep 60', default: true });
  const add = async (workflow) => (await client.addRepository({ source: shortHistory(workflow) })).repository.id;
  const [busy, broken] = [await add(''), await add('no_such_key: 1')];
  const submit = async () => (await client.submitTask({ repository: busy, instruction: 'Work' })).id;
  const untilRunning = (id) => vi.waitUntil(async () => (await client.getTask({ id })).state === 'running', 30_000);

  const first = await submit();
  await untilRunning(first);
  const { id } = await client.startReplay({ repository: broken });
  await vi.waitUntil(async () => (await client.getReplay({ id })).activity, 30_000);
  const second = await submit();
  await client.stopTask({ id: first });
  await untilRunning(second);
  expect((await client.listTasks({ repository: broken })).tasks).toMatchObject([{ state: 'queued' }]);
  expect((await client.stopReplay({ id })).state).toBe('stopped');
  await client.stopTask({ id: second });

  expect((await client.startReplay({ repository: broken })).id).toBe(id);
  expect((await ended(client, id)).commits[0].reason).toMatch(/could not be checked.*no_such_key/);
  // Those of the two real tasks.
  expect(await client.getDashboard({})).toMatchObject({ attention: [], counts: { unreadInbox: 2 } });
});
