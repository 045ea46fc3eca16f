import { afterAll, beforeAll, expect, test } from 'vitest';
import { operations } from '../../../src/contract/index.js';
import { startApi, type TestApi } from '../../support/api.js';
import { startFakeGitHub } from '../../support/fake-github.js';
import { commitFiles, makeRepository } from '../../support/git.js';
import { startLinear } from '../../support/linear.js';
import { flush } from '../../support/scheduled.js';
import { fieldsOf } from './examples.js';

// Each operation that changes something is in one of three lists, so a new one cannot be forgotten.

let api: TestApi, github, linear, owner, repository;
const ISSUE = { key: 'a', title: 'One', body: '', acceptanceCriteria: ['Done'], dependsOn: [] };

beforeAll(async () => {
  github = await startFakeGitHub();
  linear = await startLinear();
  api = await startApi({ ...github.env, ...linear.env });
  owner = api.owner;
  await owner.addAgent({ alias: 'idle', type: 'command', command: 'true', default: true });
  await owner.addAgent({ alias: 'claude', type: 'claude', providerKey: 'a-dummy-key-123' });
  const files = { 'package.json': '{"scripts": {"test": "node --test"}}' };
  repository = (await owner.addRepository({ source: (await github.createRepo({ files })).url })).repository.id;
});
afterAll(() => Promise.all([api.stop(), github.stop(), linear.stop()]));

const setTask = (uid: string, columns: object) =>
  api.instance.db.updateTable('tasks').set(columns).where('uid', '=', uid).execute();
const queued = async () => (await owner.submitTask({ repository, instruction: 'Work' })).id;
const stopped = async () => (await owner.stopTask({ id: await queued() })).id;
async function published() {
  const id = await stopped();
  await setTask(id, { branch: 'main', commit_id: 'a'.repeat(40) });
  return id;
}
async function draft() {
  const { id, taskId } = await owner.createPlan({ repository, description: 'Plan it' });
  await owner.stopTask({ id: taskId });
  await flush(api.instance);
  return owner.updatePlan({ id, issues: [ISSUE] });
}
const goal = async () => (await owner.createGoal({ repository, objective: 'Reach it' })).id;
const automation = () =>
  owner.createAutomation({
    name: 'Look',
    prompt: 'Look',
    repositories: [repository],
    agent: 'claude',
    autonomy: 'preview',
  });
const profile = () =>
  owner.createExtensionProfile({
    name: `Profile ${Math.random()}`,
    servers: [
      {
        kind: 'https',
        name: 'wiki',
        url: 'https://wiki.example.com/mcp',
        tools: ['read'],
        capability: 'read',
        bearerToken: 'a-dummy-token',
      },
    ],
  });

/** Each gives an input with which the operation does something. */
const starters = {
  submitTask: () => ({ repository, instruction: 'Work' }),
  retryTask: async () => ({ id: await stopped() }),
  replyToTask: async () => ({ id: await queued(), text: 'Also this' }),
  followUpTask: async () => ({ id: await published(), instruction: 'More' }),
  revertTask: async () => ({ id: await published() }),
  approveHost: async () => ({ id: await stopped(), host: 'example.com', retry: true }),
  runSample: () => ({}),
  diagnoseLive: () => ({ source: 'maintainer/absent', confirm: true }),
  addRepository: async () => ({ source: (await github.createRepo({})).url, backfill: true }),
  tryRepositoryChecks: () => ({ repository }),
  async startReplay() {
    const history = makeRepository({ 'a.test.js': '' });
    commitFiles(history, { 'a.js': '1', 'a.test.js': '1' });
    return { repository: (await owner.addRepository({ source: history })).repository.id };
  },
  addNote: () => ({ repository, text: 'Use tabs.' }),
  previewImport: () => ({ repository, taskDescription: 'Some prose.', format: 'text' }),
  approveImport: async () => ({ id: (await owner.previewImport({ repository, taskDescription: '- One' })).id }),
  createPlan: () => ({ repository, description: 'Plan it' }),
  refinePlan: async () => ({ id: (await draft()).id, message: 'Shorter' }),
  approvePlan: async () => ({ id: (await draft()).id }),
  async resumePlan() {
    const { id } = await owner.approvePlan({ id: (await draft()).id });
    return { id: (await owner.pausePlan({ id })).id };
  },
  createGoal: () => ({ repository, objective: 'Reach it' }),
  sendGoalInput: async () => ({ id: await goal(), message: 'Also this' }),
  resumeGoal: async () => ({ id: (await owner.cancelGoal({ id: await goal() })).id }),
  createAutomation: () => ({ name: 'Look', prompt: 'Look', repositories: [repository] }),
  triggerAutomation: async () => ({ id: (await automation()).id, trigger: 'manual' }),
  async approveAutomationRun() {
    const { id } = await owner.triggerAutomation({ id: (await automation()).id, trigger: 'manual' });
    await api.instance.db
      .updateTable('automation_runs')
      .set({ state: 'awaiting_approval' })
      .where('id', '=', id)
      .execute();
    return { id };
  },
};

const setting = async (key) => (await owner.listSettings({})).settings.find((each) => each.key === key);

/** Each gives two different edits, both made from one reading. */
const editors = {
  async updateSetting() {
    const { key, revision } = await setting('max_ci_fixes');
    return [7, 8].map((value) => ({ key, value, revision }));
  },
  async updateSettings() {
    const { key, revision } = await setting('agent_loop_limit');
    return [7, 8].map((value) => ({ changes: [{ key, value, revision }] }));
  },
  async updateAgent() {
    const { revision } = (await owner.listAgents({})).agents.find(({ alias }) => alias === 'idle');
    return [{ SECRET: 'a-new-secret' }, {}].map((envVars) => ({ alias: 'idle', envVars, revision }));
  },
  async replaceAgents() {
    const { agents } = await owner.listAgents({});
    const revision = agents.map((agent) => agent.revision).join();
    return ['a', 'b'].map((dockerImage) => ({ agents: agents.map((agent) => ({ ...agent, dockerImage })), revision }));
  },
  async updateRepository() {
    const { revision } = await owner.getRepository({ repository });
    return ['a.test', 'b.test'].map((host) => ({ repository, allowedHosts: [host], revision }));
  },
  async setRepositoryTracker() {
    const { id } = (await owner.addRepository({ source: (await github.createRepo({})).url })).repository;
    const { revision } = await owner.getRepository({ repository: id });
    const tracker = (project: string) => ({ kind: 'linear', project, allowed: ['members'] });
    return ['ENG', 'ENG/Search'].map((project) => ({ repository: id, tracker: tracker(project), revision }));
  },
  async updateMember() {
    const { id } = await api.invite();
    const { revision } = (await owner.listMembers({})).members.find((member) => member.id === id);
    return ['A', 'B'].map((name) => ({ id, name, revision }));
  },
  async updateAutomation() {
    const { id, revision } = await automation();
    return ['dry_run', 'auto'].map((autonomy) => ({ id, autonomy, revision }));
  },
  async updatePlan() {
    const { id, revision } = await draft();
    return ['A', 'B'].map((title) => ({ id, title, revision }));
  },
  async updateNote() {
    const { id, revision } = await owner.addNote({ repository, text: 'Old' });
    return ['A', 'B'].map((text) => ({ repository, id, text, revision }));
  },
  async saveExtensionProfile() {
    const { profileId: id, revision } = await profile();
    return ['A', 'B'].map((name) => ({ id, name, revision }));
  },
  async replaceExtensionSecret() {
    const { profileId: id, revision } = await profile();
    return ['a-second-token', 'a-third-token'].map((bearerToken) => ({ id, server: 'wiki', bearerToken, revision }));
  },
  async setInboxWebhook() {
    const { revision } = await owner.getInboxWebhook({});
    return [1, 2].map((port) => ({ url: `http://127.0.0.1:${port}/`, revision }));
  },
  async connectForge() {
    const { revision } = (await owner.listForges({})).forges.find(({ forge }) => forge === 'github');
    return ['a', 'b'].map((clientId) => ({ forge: 'github', clientId, clientSecret: 'a-dummy-secret', revision }));
  },
};

/** These start no work, and overwrite nothing that their caller has read. */
const others =
  `stopTask dismissAttention markInboxRead acceptNote acceptRepositoryChecks setRepositorySecret addAgent indexRepository
  createExtensionProfile checkExtensionProfile importSkillArchive importSkillFromRepository rereadImport pausePlan cancelPlan
  stopReplay skipPlanIssue pauseGoal cancelGoal rejectAutomationRun cancelAutomationRun describeLink redeemLink signOut createToken
  createSignInLink createInvitation startGitHubApp startAgentLogin sendAgentLoginInput`.split(/\s+/);

test('every operation that changes something is accounted for', () => {
  const changing = Object.entries(operations).filter(([, { method }]) => method !== 'GET' && method !== 'DELETE');
  expect([...Object.keys(starters), ...Object.keys(editors), ...others].sort()).toEqual(
    changing.map(([name]) => name).sort(),
  );
  const keyed = changing.filter(([, operation]) => fieldsOf(operation).includes('idempotencyKey'));
  expect(keyed.map(([name]) => name).sort()).toEqual(Object.keys(starters).sort());
});

const TABLES = [
  'tasks',
  'task_messages',
  'goal_messages',
  'plan_messages',
  'automations',
  'automation_runs',
  'repository_notes',
  'imported_issues',
];
const sizes = () =>
  Promise.all(TABLES.map(async (table) => (await api.instance.db.selectFrom(table).select('id').execute()).length));

test.for(Object.keys(starters))('%s does its work once for a key', async (name) => {
  const input = { ...(await starters[name]()), idempotencyKey: name };
  const before = await sizes();
  const [first, second] = await Promise.all([owner[name](input), owner[name](input)]);
  const after = await sizes();
  const idOf = (answer) => answer.id ?? answer.taskId ?? answer.repository.id;
  expect([idOf(second), idOf(await owner[name](input))]).toEqual([idOf(first), idOf(first)]);
  expect(await sizes()).toEqual(after);
  expect(Math.max(...after.map((size, at) => size - before[at]))).toBeLessThanOrEqual(1);
});

test('a key serves one request, and a refusal does not use it up', async () => {
  const note = { repository, text: 'One', idempotencyKey: 'once' };
  await expect(owner.addNote({ ...note, repository: 'absent' })).rejects.toMatchObject({ code: 'not_found' });
  await owner.addNote(note);
  await expect(owner.addNote({ ...note, text: 'Two' })).rejects.toThrow('another request');
});

test.for(Object.keys(editors))('%s takes one of two edits from the same reading', async (name) => {
  const results = await Promise.allSettled((await editors[name]()).map((input) => owner[name](input)));
  expect(results.flatMap(({ reason }) => reason?.cause ?? [])).toMatchObject([{ code: 'conflict', field: 'revision' }]);
});

test('settings are saved whole or not at all', async () => {
  const changes = [
    { key: 'followup_daily_limit', value: 3 },
    { key: 'agent_stall_timeout_ms', value: -1 },
  ];
  await expect(owner.updateSettings({ changes })).rejects.toMatchObject({ cause: { field: 'agent_stall_timeout_ms' } });
  expect((await setting('followup_daily_limit')).source).toBe('default');
});

test('a server that is renamed keeps its token', async () => {
  const saved = await profile();
  const [{ authentication: _, ...server }] = saved.servers;
  const renamed = { id: saved.profileId, revision: 1, name: saved.name, servers: [{ ...server, name: 'docs' }] };
  expect((await owner.saveExtensionProfile(renamed)).servers).toMatchObject([
    { name: 'docs', authentication: { configured: true } },
  ]);
});

test('prose starts no agent unless its format is chosen', async () => {
  await expect(owner.previewImport({ repository, taskDescription: 'Make it better.' })).rejects.toMatchObject({
    cause: { field: 'format' },
  });
});
