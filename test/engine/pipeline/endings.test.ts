import { expect, onTestFinished, test, vi } from 'vitest';
import { costOfDays, describeCost, isTerminal, PullwrightError } from '../../../src/contract/index.js';
import { diagnosePrices, keepHouse } from '../../../src/engine/pipeline/index.js';
import { readDays } from '../../../src/engine/tasks/index.js';
import { git, makeRepository } from '../../support/git.js';
import { eventsOf, testInstance } from '../../support/instance.js';
import { type Script, startModelServer } from '../../support/model-server.js';
import { runNow } from '../../support/scheduled.js';

const changedFiles = (repo, task) => git(repo, 'diff', '--name-only', 'main', task.branch).split('\n');
const HALF_THEN_HANG = 'if [ -f half ]; then touch rest; else touch half; echo working; sleep 600; fi';
/** With the default 100 input tokens, each answer costs $1. */
const PRICES = JSON.stringify({ m: { input: 10_000, output: 0 } });
const ASK = `curl -sf -o /dev/null "$OPENAI_BASE_URL/chat/completions" -H "authorization: Bearer $OPENAI_API_KEY" -H 'content-type: application/json' -d '{"model":"m","messages":[]}'`;

/** An agent that calls a scripted model through the gateway. */
async function modelAgent(pw, script: Script, command: string, account = {}) {
  const model = await startModelServer(script);
  onTestFinished(() => model.close());
  const providerUrl = `${model.url}/v1`;
  await pw.accounts.add({
    alias: 'paid',
    type: 'command',
    command,
    providerUrl,
    providerKey: model.key,
    default: true,
    ...account,
  });
  return model;
}

test('a stopped task keeps its reason and its files, and is never repeated by itself', async () => {
  const [pw, repo] = [await testInstance(), makeRepository()];
  const id = await pw.start(repo, { command: HALF_THEN_HANG });
  await pw.untilLogged(id, 'working');
  await pw.tasks.cancel(id, 'cancelled_by_user');
  await pw.tasks.cancel(id, 'cancelled_issue_closed');
  // At once, while the first worker may still be saving.
  expect(changedFiles(repo, await pw.retry(id))).toEqual(['half', 'rest']);
  const stopped = await pw.until(id);
  expect(stopped).toMatchObject({ state: 'cancelled', terminalReason: 'cancelled_by_user', commit: null });
  expect(eventsOf(stopped, 'replacement.skipped')).toMatchObject([{ reason: 'user_cancelled' }]);
});

test('a shutdown saves running work, and the same attempt resumes at the next start', async () => {
  const [pw, repo] = [await testInstance(), makeRepository()];
  const id = await pw.start(repo, { command: HALF_THEN_HANG });
  await pw.untilLogged(id, 'working');
  await pw.stopWorker();
  expect((await pw.tasks.get(id)).state).toBe('queued');
  expect(await pw.git.held()).toEqual([]);
  pw.startWorker();
  const task = await pw.until(id);
  expect([task.attemptNumber, changedFiles(repo, task)]).toEqual([1, ['half', 'rest']]);
});

test('a stalled run with no change fails with its reason, in the inbox and the metrics too', async () => {
  const pw = await testInstance({ AGENT_STALL_TIMEOUT_MS: '300' });
  const task = await pw.run(makeRepository(), { command: 'sleep 600' });
  expect(task).toMatchObject({ state: 'failed', terminalReason: 'stalled', incomplete: false, replacedByTaskId: null });
  expect(eventsOf(task, 'replacement.skipped')).toMatchObject([{ reason: 'watchdog_stop' }]);
  expect(await pw.inbox.list({ limit: 9 })).toMatchObject([
    { taskId: task.id, severity: 'error', terminalReason: 'stalled' },
  ]);
  const { outcomes, watchdogTrips } = await pw.tasks.metrics();
  expect([outcomes, Object.values(watchdogTrips)]).toEqual([{ failed: 1 }, [1]]);
});

test("the first cap that is set holds: the task's, the repository's, then the instance's", async () => {
  const pw = await testInstance({ MODEL_PRICES: PRICES, DEFAULT_MAX_COST_USD: '1' });
  const model = await modelAgent(pw, [{ say: 'ok' }], `touch work; while ${ASK}; do :; done; exit 1`);
  const capped = makeRepository({ '.propr/workflow.yml': 'limits: {max_cost_usd: 2}' });
  const tasks = [
    await pw.run(capped, { overrides: { maxCostUsd: 3 } }),
    await pw.run(capped, {}),
    await pw.run(makeRepository(), {}),
  ];
  expect(tasks).toMatchObject(
    [3, 2, 1].map((cap) => ({
      incomplete: true,
      terminalReason: 'cost_cap_exceeded',
      budgetUsd: cap,
      usage: { costUsd: cap },
    })),
  );
  expect(model.requests).toHaveLength(6);
});

test('a model with no price counts toward the day, and is an estimate in the task and in every total', async () => {
  const pw = await testInstance();
  await modelAgent(pw, [{ say: 'ok' }], ASK.replace('"m"', '"claude-next"'), { defaultModel: 'claude-next' });
  expect(await diagnosePrices(pw)).toMatchObject([{ subject: 'agent paid', status: 'warning' }]);
  expect((await pw.run(makeRepository(), {})).usage).toMatchObject({
    costUsd: 0.003,
    estimated: true,
    unmetered: false,
  });
  const script = await pw.run(makeRepository(), { command: 'true' });
  expect(script.usage).toMatchObject({ costUsd: null, estimated: false, unmetered: true });

  expect(await pw.tasks.metrics()).toMatchObject({ spentTodayUsd: 0.003, estimated: true, unmetered: true });
  expect(describeCost(costOfDays(await readDays(pw.db, 2)))).toBe('<$0.01 (estimate) + unmetered');
  await pw.settings.update('model_prices', JSON.stringify({ 'claude-next': { input: 0, output: 0 } }));
  expect(await diagnosePrices(pw)).toEqual([]);
});

test('an agent that also holds a key which the gateway does not is marked unmetered', async () => {
  const pw = await testInstance({ MODEL_PRICES: PRICES });
  await modelAgent(pw, [{ say: 'ok' }], ASK, { envVars: { GEMINI_API_KEY: 'dummy-7f3a9c1e' } });
  expect(await pw.accounts.list()).toContainEqual(expect.objectContaining({ alias: 'paid', unmetered: true }));
  expect((await pw.run(makeRepository(), {})).usage).toMatchObject({ costUsd: expect.any(Number), unmetered: true });
});

test('tasks that run side by side pass the daily budget by one request at most', async () => {
  const pw = await testInstance({ MODEL_PRICES: PRICES, DAILY_MAX_COST_USD: '2.5', DEFAULT_MAX_COST_USD: '0' });
  let ids = [];
  const allRunning = async () =>
    (await Promise.all(ids.map((id) => pw.tasks.get(id)))).filter(({ state }) => state === 'running').length === 3;
  let started;
  const answer = async () => {
    started ??= vi.waitUntil(allRunning, { timeout: 60_000 });
    await started;
    return { say: 'ok' };
  };
  const model = await modelAgent(pw, answer, `for n in 1 2 3; do ${ASK} & done; wait; while ${ASK}; do :; done`);
  const repo = makeRepository();
  ids = [await pw.start(repo), await pw.start(repo), await pw.start(repo)];
  for (const id of ids) expect(await pw.until(id)).toMatchObject({ terminalReason: 'cost_cap_exceeded' });
  expect([model.requests.length, (await pw.tasks.metrics()).spentTodayUsd]).toEqual([3, 3]);
});

test("a script's own cap is called unenforceable, and its summary shows no tags", async () => {
  const [pw, repo] = [await testInstance(), makeRepository()];
  const command = 'touch a; echo Done.; echo "<commit-message>Add a</commit-message>"';
  const task = await pw.run(repo, { command, overrides: { maxCostUsd: 1 } });
  expect(eventsOf(task, 'budget.unenforceable')).toHaveLength(1);
  expect([task.summary, git(repo, 'log', '-1', '--format=%s', task.branch)]).toEqual(['Done.', 'Add a']);
});

test('the daily budget stops a run, holds new tasks back, and lets them go when it is raised', async () => {
  const [pw, repo] = [await testInstance({ MODEL_PRICES: PRICES, DAILY_MAX_COST_USD: '2' }), makeRepository()];
  await modelAgent(pw, [{ say: 'ok' }], `touch work; for n in 1 2 3; do ${ASK} || exit 1; done`);
  expect(await pw.run(repo, {})).toMatchObject({ terminalReason: 'cost_cap_exceeded', usage: { costUsd: 2 } });
  const id = await pw.start(repo);
  await pw.until(id, (task) => task.state === 'waiting');
  await pw.settings.update('daily_max_cost_usd', 10);
  await pw.stopWorker();
  pw.startWorker();
  expect(await pw.until(id)).toMatchObject({ state: 'completed', incomplete: false });
  expect(await pw.tasks.metrics()).toMatchObject({ spentTodayUsd: 5, costUsd: 5, inputTokens: 500 });
});

test("at a usage limit the account's tasks wait, holding nothing, and then go on from their files", async () => {
  const [pw, repo] = [await testInstance(), makeRepository()];
  const model = await modelAgent(pw, [{ status: 429, headers: { 'retry-after': '3600' } }], `echo run >> runs; ${ASK}`);
  const first = await pw.start(repo);
  const waiting = await pw.until(first, (task) => task.state === 'waiting');
  expect(Date.parse(waiting.resumesAt) - Date.parse(waiting.createdAt)).toBeGreaterThanOrEqual(3_600_000);
  const second = await pw.start(repo);
  await pw.until(second, (task) => task.state === 'waiting');
  expect([model.requests.length, await pw.git.held()]).toEqual([1, []]);

  model.script = [{ say: 'ok' }];
  await pw.db.updateTable('account_pauses').set({ until: Date.now() }).execute();
  await pw.tasks.signal('usage_limit');
  const done = await pw.until(first);
  expect([done.attemptNumber, git(repo, 'show', `${done.branch}:runs`)]).toEqual([1, 'run\nrun']);
  expect((await pw.until(second)).state).toBe('completed');
});

/** As if each probe's time had come, until the task has ended. */
const endedWithProbes = (pw, id) =>
  vi.waitUntil(
    async () => {
      await runNow(pw, 'probe');
      const task = await pw.tasks.get(id);
      return isTerminal(task.state) && task;
    },
    { timeout: 90_000, interval: 200 },
  );

test("a task that the provider always refuses does not keep the account's others waiting", async () => {
  const [pw, repo] = [await testInstance(), makeRepository()];
  const askPolitely = ASK.replace('[]', '[{"role":"user","content":"Please"}]');
  const script = ({ text }) => (text.includes('Please') ? { say: 'ok' } : { status: 403 });
  await modelAgent(pw, script, `if grep -q Healthy; then ${askPolitely}; touch work; else ${ASK}; fi`);
  const refused = await pw.start(repo);
  await pw.until(refused, ({ state }) => state === 'waiting');
  const healthy = await pw.start(repo, { instruction: 'Healthy' });
  await pw.until(healthy, ({ state }) => state === 'waiting');
  expect(await endedWithProbes(pw, healthy)).toMatchObject({ state: 'completed' });
});

test('a task that is refused after each paid start fails, and is not paid for again and again', async () => {
  const pw = await testInstance({ MODEL_PRICES: PRICES });
  let requests = 0;
  await modelAgent(pw, () => (requests++ % 2 ? { status: 403 } : { say: 'ok' }), `${ASK}; ${ASK}`);
  const task = await endedWithProbes(pw, await pw.start(makeRepository()));
  expect([task.state, task.error, requests]).toEqual([
    'failed',
    expect.stringContaining('keeps refusing this task'),
    6,
  ]);
});

test('a fallback agent takes over the files, with a hand-over note', async () => {
  const [pw, repo] = [await testInstance(), makeRepository()];
  await pw.accounts.add({ alias: 'spare', type: 'command', command: 'cat > prompt' });
  await modelAgent(pw, [{ status: 429, headers: { 'retry-after': '3600' } }], `touch half; ${ASK}`, {
    fallbackAgent: 'spare',
  });
  const task = await pw.run(repo, {});
  expect([task.agent, changedFiles(repo, task)]).toEqual(['spare', ['half', 'prompt']]);
  expect(git(repo, 'show', `${task.branch}:prompt`)).toContain('You take over from another agent (paid)');
});

test('provider errors are replaced up to the limit, within one budget, and only the last failure alerts', async () => {
  const pw = await testInstance({ MODEL_PRICES: PRICES });
  let requests = 0;
  await modelAgent(pw, () => (requests++ % 2 ? { status: 529 } : { say: 'ok' }), `${ASK}; ${ASK}`);
  await pw.start(makeRepository(), { overrides: { maxCostUsd: 10 } });
  await expect
    .poll(async () => (await pw.inbox.list({ limit: 9 })).map((item) => item.title))
    .toEqual(['Failed', 'Replacement started', 'Replacement started'].map((title) => `${title}: Do the work`));
  const [last, ...earlier] = await pw.tasks.list({});
  expect([last, ...earlier].map((task) => [task.attemptNumber, task.budgetUsd])).toEqual([
    [3, 8],
    [2, 9],
    [1, 10],
  ]);
  expect(eventsOf(await pw.until(last.id), 'replacement.exhausted')).toMatchObject([{ reason: 'cap_reached' }]);
  expect(eventsOf(await pw.until(earlier[0].id), 'replacement.dispatched')).toMatchObject([{ taskId: last.id }]);
});

test("a full repository waits its turn, and does not hold up another's tasks", async () => {
  const pw = await testInstance({}, { concurrency: 2 });
  const busy = makeRepository({ '.propr/workflow.yml': 'limits: {max_parallel_tasks: 1}' });
  const first = await pw.start(busy, { command: 'echo working; sleep 600' });
  await pw.untilLogged(first, 'working');
  const second = await pw.start(busy, { command: 'touch a' });
  await pw.until(second, (task) => eventsOf(task, 'task.queued').some((data) => data.reason === 'capacity'));
  expect((await pw.run(makeRepository(), { command: 'touch b' })).state).toBe('completed');
  expect((await pw.tasks.get(second)).state).toBe('queued');
  await pw.tasks.cancel(first, 'cancelled_by_user');
  expect((await pw.until(second)).state).toBe('completed');
});

test('too little disk holds a task back with a message', async () => {
  const pw = await testInstance({ MIN_FREE_DISK_MB: '999999999999' });
  const id = await pw.start(makeRepository(), { command: 'touch a' });
  const task = await pw.until(id, ({ state }) => state === 'waiting');
  expect(eventsOf(task, 'task.waiting')[0].message).toMatch(/MB of disk are free.*min_free_disk_mb/);
  await pw.settings.update('min_free_disk_mb', 0);
  await pw.tasks.signal('disk');
  expect((await pw.until(id)).state).toBe('completed');
});

test("housekeeping keeps an ended task's work until its retention is over", async () => {
  const pw = await testInstance();
  const { id } = await pw.run(makeRepository(), { command: 'touch half; exit 1' });
  await keepHouse(pw);
  expect((await pw.vault.list(pw.db, 'saved-work')).size).toBe(1);
  await pw.db.updateTable('task_work').set({ updated_at: 0 }).execute();
  await keepHouse(pw);
  expect((await pw.vault.list(pw.db, 'saved-work')).size).toBe(0);
  expect(eventsOf(await pw.until(id), 'work.expired')).toHaveLength(1);
});

test('a task whose last write is cut off by a restart of the database still completes', async () => {
  const pw = await testInstance();
  let cuts = 0;
  pw.onTaskChange(async (_trx, task) => {
    if (task.state === 'completed' && cuts++ === 0) throw new PullwrightError('database_unavailable', 'It restarts.');
  });
  const task = await pw.run(makeRepository(), { command: 'touch made' });
  expect(cuts).toBe(2);
  expect(task).toMatchObject({ state: 'completed', error: null, replacedByTaskId: null });
  expect(eventsOf(task, 'branch.pushed')).toHaveLength(1);
});
