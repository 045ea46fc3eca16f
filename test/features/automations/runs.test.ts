import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { automationDefaults, OWNER_ID, selectionOf } from '../../../src/contract/index.js';
import { pauseAccount } from '../../../src/engine/tasks/index.js';
import { addToDailySpend } from '../../../src/engine/tasks/spend.js';
import { checkUse, profileRequest } from '../../../src/features/automations/checks.js';
import { bench, wiki } from '../../domain/extensions/bench.js';
import { TOOLS_BIN } from '../../engine/runs/workbench.js';
import { startApi } from '../../support/api.js';
import { git, makeRepository } from '../../support/git.js';
import { WAIT } from '../../support/http.js';
import { startModelServer } from '../../support/model-server.js';
import { needsPostgres, startPostgres } from '../../support/postgres.js';
import { runDue, runNow } from '../../support/scheduled.js';

const refusal = (code, text = '') => ({ code, message: expect.stringContaining(text) });
const HOUR = 3_600_000;
const startWhatIsDue = (instance) => runNow(instance, 'automation-schedule', 'reconcile');

async function service(env = {}, options = {}) {
  const api = await startApi(env, options);
  onTestFinished(api.stop);
  const repository = await api.instance.repos.add(makeRepository(), { watched: true });
  const create = (fields = {}, client = api.owner) =>
    client.createAutomation({ name: 'Docs', prompt: 'Check the docs', repositories: [repository.id], ...fields });
  return { ...api, repository, create };
}

/** Does the scheduler's part while it waits. */
async function settled(instance, id) {
  const run = instance.db.selectFrom('automation_runs').select('state').where('id', '=', id);
  async function isSettled() {
    await runDue(instance, 'reconcile');
    const { state } = await run.executeTakeFirstOrThrow();
    return !['queued', 'running', 'report_ready', 'acting'].includes(state);
  }
  await vi.waitUntil(isSettled, { ...WAIT, interval: 100 });
  return instance.automations.runs.detail(OWNER_ID, id);
}

test('an automation that names no agent takes the default that its repositories share', async () => {
  const { instance, repository } = await service();
  for (const alias of ['first', 'chosen']) await instance.accounts.add({ alias, type: 'command', command: 'true' });
  await instance.accounts.update('first', { default: true });
  await instance.repos.update(repository.id, { defaultAgent: { agent: 'chosen', model: null } });
  const other = await instance.repos.add(makeRepository(), { watched: true });
  const agentFor = async (...repositories) =>
    (await checkUse(instance, OWNER_ID, { ...automationDefaults, repositories })).routing.agent;
  expect([await agentFor(repository.id), await agentFor(repository.id, other.id)]).toEqual(['chosen', 'first']);
});

test('a report changes nothing, sees its files and earlier reports, and fails if one repository does', async () => {
  const { owner, instance, repository, create, url, token } = await service({}, { worker: true });
  const command = `test ! -e broken && echo x > litter && echo "earlier: $(grep -c '^## The report of')" && cat /opt/propr/attachments/*`;
  await instance.accounts.add({ alias: 'script', type: 'command', command });
  const inputFiles = [{ name: 'rules.txt', content: 'Be brief' }];
  const { id } = await create({ agent: 'script', earlierReports: 1, inputFiles, maxCostUsd: 2 });

  const trigger = () =>
    fetch(`${url}/api/agent-definitions/${id}/runs`, {
      method: 'POST',
      headers: { Authorization: `Bearer ${token}`, 'Idempotency-Key': 'once' },
      body: '{}',
    });
  expect((await Promise.all([trigger(), trigger()])).map(({ status }) => status).sort()).toEqual([200, 202]);
  const first = await settled(instance, 1);
  expect(first).toMatchObject({
    state: 'completed',
    trigger: 'api',
    steps: [{ phase: 'report', text: 'earlier: 0\nBe brief', task: { commit: null, budgetUsd: 2 } }],
  });
  expect((await instance.tasks.get(first.steps[0].task.id)).overrides.networkMode).toBe('restricted');
  expect(git(repository.source, 'branch', '--format=%(refname:short)')).toBe('main');

  await expect(owner.retryTask({ id: first.steps[0].task.id })).rejects.toThrow('run the automation again');
  const broken = await instance.repos.add(makeRepository({ broken: '' }), { watched: true });
  await owner.updateAutomation({ id, repositories: [repository.id, broken.id] });
  expect(await settled(instance, (await owner.triggerAutomation({ id })).id)).toMatchObject({
    state: 'failed',
    reason: expect.stringMatching(new RegExp(`^${broken.name}: .*start a new run`, 's')),
    steps: [{ text: 'earlier: 1\nBe brief' }, { text: null }],
  });
});

test('an automation is checked when saved, and is private to its owner', async () => {
  const { owner, instance, repository, create, invite } = await service({ LOG_LEVEL: 'silent' });
  await instance.accounts.add({ alias: 'script', type: 'command', command: 'true', default: true });
  for (const [fields, problem] of [
    [{ autonomy: 'auto' }, 'Claude or Codex'],
    [{ schedule: '* * * * *' }, '15 minutes'],
    [{ prompt: 'x'.repeat(32_769) }, 'prompt'],
    [{ repositories: [] }, 'repositories'],
    [{ earlierReports: 6 }, 'earlierReports'],
    [{ allowExtensionWrites: true }, 'from a profile'],
    [{ inputFiles: [{ name: '../x', content: '' }] }, 'inputFiles'],
  ]) {
    await expect(create(fields)).rejects.toMatchObject(refusal('invalid_input', problem));
  }
  const { id } = await create({ earlierReports: 2 });
  expect(await owner.updateAutomation({ id, name: 'Renamed' })).toMatchObject({ earlierReports: 2, agent: null });
  vi.spyOn(instance.accounts, 'route').mockRejectedValueOnce(new Error('The database is restarting'));
  const run = await owner.triggerAutomation({ id });
  expect(run).toMatchObject({ state: 'queued', steps: [] });
  await expect(owner.approveAutomationRun({ id: run.id })).rejects.toMatchObject(refusal('conflict', 'queued'));

  const mia = await invite({ repositories: [repository.id] });
  const hidden = await instance.repos.add(makeRepository(), { watched: true });
  expect((await mia.client.listAutomations({})).definitions).toEqual([]);
  const aboutIt = ['getAutomation', 'updateAutomation', 'removeAutomation', 'triggerAutomation', 'listAutomationRuns'];
  for (const name of [...aboutIt, ...['get', 'approve', 'reject', 'cancel'].map((verb) => `${verb}AutomationRun`)]) {
    await expect(mia.client[name]({ id })).rejects.toMatchObject(refusal('not_found'));
  }
  await expect(create({ repositories: [hidden.id] }, mia.client)).rejects.toMatchObject(refusal('not_found'));

  const hers = await create({ schedule: '0 6 * * *' }, mia.client);
  await instance.db.deleteFrom('member_repositories').execute();
  const onRemoved = await create({ schedule: '0 6 * * *', repositories: [hidden.id] });
  await owner.removeRepository({ repository: hidden.id });
  await instance.db.updateTable('automations').set({ next_run_at: 1 }).where('id', '!=', id).execute();
  await startWhatIsDue(instance);
  expect(await owner.getAutomation({ id: onRemoved.id })).toMatchObject({
    enabled: false,
    repositoryNames: [`${hidden.name} (removed)`],
    lastRun: { state: 'failed', reason: expect.stringContaining('no longer watched') },
  });
  expect(await mia.client.getAutomation({ id: hers.id })).toMatchObject({
    enabled: false,
    nextRunAt: null,
    lastRun: { state: 'failed', reason: expect.stringContaining('may no longer use') },
  });

  const reported = { state: 'awaiting_approval', due_at: null, definition: JSON.stringify(hers) };
  await instance.db.updateTable('automation_runs').set(reported).where('automation_id', '=', hers.id).execute();
  const { lastRun } = await mia.client.getAutomation({ id: hers.id });
  expect(await mia.client.rejectAutomationRun({ id: lastRun.id })).toMatchObject({ state: 'rejected', steps: [] });
  await expect(mia.client.approveAutomationRun({ id: lastRun.id })).rejects.toMatchObject(refusal('conflict'));

  await owner.removeAutomation({ id });
  expect((await owner.listTasks({})).tasks.map(({ state }) => state)).toEqual(['cancelled']);
});

test("choosing a profile is an administrator's audited act, and another profile does not inherit the opt-in", async () => {
  const { owner, instance, repository, create, invite } = await service({ ANTHROPIC_API_KEY: 'dummy-key' });
  await instance.accounts.add({ alias: 'claude', type: 'claude', default: true });
  const first = selectionOf(await owner.createExtensionProfile({ name: 'First' }));
  const second = selectionOf(await owner.createExtensionProfile({ name: 'Second' }));
  const mia = await invite({ repositories: [repository.id] });
  await expect(create({ extensionProfile: first }, mia.client)).rejects.toMatchObject(refusal('forbidden'));

  const { id } = await create({ extensionProfile: first, allowExtensionWrites: true });
  expect(await owner.updateAutomation({ id, name: 'Not audited' })).toMatchObject({ allowExtensionWrites: true });
  expect(await owner.updateAutomation({ id, extensionProfile: second })).toMatchObject({ allowExtensionWrites: false });
  await owner.updateAutomation({ id, allowExtensionWrites: true });
  expect((await owner.listAuditEvents({ limit: 3 })).events).toMatchObject([
    { action: 'updateAutomation', details: { id, allowExtensionWrites: true } },
    { action: 'updateAutomation', details: { id, extensionProfile: second } },
    { action: 'createAutomation', details: { extensionProfile: first, prompt: '[REDACTED]' } },
  ]);

  await owner.deleteExtensionProfile({ id: second.profileId });
  expect(await owner.triggerAutomation({ id })).toMatchObject({ state: 'failed', steps: [] });
});

test('missed slots come to one run, which one of two processes starts; a limit defers or skips it', async (context) => {
  // Two SQLite connections in one thread cannot race: the one that waits blocks the other.
  needsPostgres(context);
  const postgres = await startPostgres();
  onTestFinished(postgres.stop);
  const env = { ANTHROPIC_API_KEY: 'dummy-key', DATABASE_URL: postgres.url };
  const { owner, instance, create, dir } = await service(env);
  const second = await startApi(env, { beside: dir });
  onTestFinished(second.stop);
  await instance.accounts.add({ alias: 'claude', type: 'claude' });
  const { id } = await create({ agent: 'claude', schedule: '0 0 1 1 *' });
  async function comeDue() {
    await instance.db.updateTable('automations').set({ next_run_at: 1 }).execute();
    await Promise.all([instance, second.instance, instance].map(startWhatIsDue));
    return (await owner.listAutomationRuns({ id })).runs;
  }

  const [run, ...others] = await comeDue();
  expect([run, others]).toMatchObject([{ trigger: 'schedule', state: 'queued' }, []]);
  expect((await owner.listTasks({})).tasks).toHaveLength(1);
  expect(Date.parse((await owner.getAutomation({ id })).nextRunAt)).toBeGreaterThan(Date.now());
  expect((await comeDue())[0]).toMatchObject({ state: 'skipped', reason: 'Run 1 had not ended.' });
  expect(await owner.cancelAutomationRun({ id: run.id })).toMatchObject({ steps: [{ task: { state: 'cancelled' } }] });

  const { accountKey } = await instance.accounts.profile({ agent: 'claude' });
  await pauseAccount(instance.db, accountKey, Date.now() + HOUR);
  await owner.updateAutomation({ id, schedule: '*/15 * * * *' });
  expect((await comeDue())[0]).toMatchObject({ state: 'skipped', reason: expect.stringContaining('usage limit') });
  await owner.updateAutomation({ id, enabled: false });
  expect((await owner.triggerAutomation({ id, trigger: 'manual' })).state).toBe('queued');
  const deferred = await owner.triggerAutomation({ id });
  expect(deferred).toMatchObject({ state: 'deferred', steps: [] });
  await instance.db.deleteFrom('account_pauses').execute();
  await instance.db.updateTable('automation_runs').set({ due_at: 1 }).where('id', '=', deferred.id).execute();
  await startWhatIsDue(instance);
  expect(await owner.getAutomationRun({ id: deferred.id })).toMatchObject({ state: 'queued', steps: [{}] });

  await instance.settings.update('daily_max_cost_usd', 1);
  await addToDailySpend(instance.db, 1);
  const overBudget = await owner.triggerAutomation({ id });
  expect(overBudget).toMatchObject({ state: 'deferred', reason: expect.stringContaining('daily budget'), steps: [] });
});

test.each([
  ['report', true, false],
  ['action', false, false],
  ['action', true, true],
])('in the %s phase, an opt-in of %s allows write servers: %s', (phase, allowExtensionWrites, allowWrite) => {
  expect(profileRequest(OWNER_ID, { extensionProfile: {}, allowExtensionWrites }, phase)).toMatchObject({ allowWrite });
});

test('write servers and writing tools come only with the approved action phase, within its rules', async () => {
  const parts = await bench();
  const { automations, repository, tasks, repos } = parts;
  const other = await repos.add(makeRepository(), { watched: true });
  const profile = await parts.profile({ servers: [wiki(), wiki({ name: 'editor', capability: 'write' })] });
  const agent = `
    const { mcpServers: servers } = JSON.parse(fs.readFileSync('/tmp/arguments', 'utf8').match(/.*mcpServers.*/)[0]);
    const post = (server, token, method, params) => fetch(servers[server].url, { method: 'POST',
      headers: { authorization: 'Bearer ' + process.env[token], 'content-type': 'application/json', accept: 'application/json, text/event-stream' },
      body: JSON.stringify({ jsonrpc: '2.0', id: 1, method, params }) });
    const ask = async (...args) => (await post('pullwright', 'PROPR_AUTOMATION_TOKEN', ...args)).json();
    const call = (name, fields) => ask('tools/call', { name, arguments: fields })
      .then(({ result, error }) => (error ? 'unknown' : JSON.parse(result.content[0].text).code ?? 'ok'));
    const list = { repository: '${repository.id}', instruction: 'Mend it' };
    (async () => console.log(JSON.stringify({
      servers: Object.keys(servers),
      wiki: (await post('wiki', 'PROPR_MCP_TOKEN', 'tools/list')).status,
      tokenless: (await post('pullwright', 'HOME', 'tools/list')).status,
      tools: (await ask('tools/list')).result.tools.map(({ name }) => name).filter((name) => !/^(list|get|search)_/.test(name)).sort(),
      refused: [await call('trigger_agent_run', { id: 1 }), await call('create_task', { ...list, maxCostUsd: 999 }),
        await call('create_task', { ...list, repository: '${other.id}' })],
      made: (await Promise.all(Array.from({ length: 21 }, () => call('create_task', { ...list, idempotencyKey: 'one' })))).filter((code) => code === 'ok').length,
    })))();`;
  const { id } = await automations.definitions.create(OWNER_ID, {
    ...automationDefaults,
    name: 'Mend',
    prompt: '$ node -e "$(cat /opt/propr/attachments/agent.js)"',
    inputFiles: [{ name: 'agent.js', content: agent }],
    repositories: [repository.id],
    agent: 'claude',
    autonomy: 'preview',
    maxCostUsd: 3,
    capabilities: ['repository_read', 'propr_mcp'],
    extensionProfile: selectionOf(profile),
    allowExtensionWrites: true,
  });
  parts.startWorker();
  const run = await automations.runs.trigger(OWNER_ID, id, 'manual');
  const reported = await settled(parts, run.id);
  // Its host is not on the allowlist.
  const reason = expect.stringContaining('could not use the MCP server `wiki`');
  expect(reported).toMatchObject({ state: 'awaiting_approval', reason });
  expect(JSON.parse(reported.steps[0].text)).toMatchObject({ servers: ['wiki', 'pullwright'], tools: [], made: 0 });

  await automations.definitions.update(OWNER_ID, id, { prompt: 'Edited after the report' });
  const approvals = await Promise.allSettled([1, 2].map(() => automations.runs.approve(OWNER_ID, run.id)));
  expect(approvals.map(({ status }) => status).sort()).toEqual(['fulfilled', 'rejected']);
  const { state, steps } = await settled(parts, run.id);
  expect([state, steps.length]).toEqual(['completed', 2]);
  expect(JSON.parse(steps[1].text)).toEqual({
    servers: ['wiki', 'editor', 'pullwright'],
    wiki: 200,
    tokenless: 403,
    tools: ['create_plan', 'create_task', 'import_tasks', 'send_task_followup'],
    refused: ['unknown', 'forbidden', 'not_found'],
    made: 20,
  });
  expect(steps[1].actions).toHaveLength(1);
  expect(await tasks.list({ jobType: 'processGitHubIssue' })).toMatchObject([{ overrides: { maxCostUsd: 3 } }]);
});

test.for(['claude', 'codex'])('the real %s reports, and then acts through our MCP server', async (type, { skip }) => {
  if (!existsSync(join(TOOLS_BIN, type)) && !process.env.CI) skip('The agent CLIs are not installed');
  let input = {};
  const model = await startModelServer(({ text }) =>
    text.includes('Carry out the actions')
      ? [{ run: { server: 'pullwright', tool: 'create_task', input } }, { say: 'Started it.' }]
      : [{ say: 'The README is stale.' }],
  );
  onTestFinished(model.close);
  const env = { ...model.env, PATH: `${TOOLS_BIN}:${dirname(process.execPath)}:/usr/bin:/bin` };
  const { owner, instance, repository, create } = await service(env, { worker: true });
  await instance.accounts.add({ alias: 'script', type: 'command', command: 'true', default: true });
  await instance.accounts.add({ alias: 'real', type });
  input = { repository: repository.name, instruction: 'Mend the README', idempotencyKey: 'readme' };
  // The agent's keys are its task's own, so this one is not in its way.
  await owner.submitTask({ ...input, instruction: 'Something else' });
  const { id } = await create({ agent: 'real', autonomy: 'auto' });
  expect(await settled(instance, (await owner.triggerAutomation({ id })).id)).toMatchObject({
    state: 'completed',
    reason: null,
    steps: [
      { text: 'The README is stale.' },
      { text: 'Started it.', actions: [expect.stringMatching(/^create_task made .*Mend the README$/)] },
    ],
  });
  expect(model.requests.at(-1).text).toContain('The README is stale.');
});
