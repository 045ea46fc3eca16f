import { dirname } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { TOOLS_BIN } from '../../engine/runs/workbench.js';
import { makeRepository } from '../../support/git.js';
import { eventsOf } from '../../support/instance.js';
import { type ModelRequest, type Script, startModelServer } from '../../support/model-server.js';
import { workshop } from '../../support/workshop.js';

const MODELS = { claude: 'claude-sonnet-4-6', codex: 'gpt-5.5', opencode: 'openai/gpt-5.5' };
/** Only a tool prints this, so it reaches a later request only through the CLI's own session. */
const RECALL = { run: 'touch first; echo kept-$((6 * 7))' };
const remembers = ({ text }: ModelRequest) => text.includes('kept-42');
const inRound = (number: number, { text }: ModelRequest) => text.includes(`This is round ${number} `);

async function realGoal(type: keyof typeof MODELS, script: Script, { env = {}, ...asked } = {}) {
  const model = await startModelServer(script);
  onTestFinished(() => model.close());
  const PATH = `${TOOLS_BIN}:${dirname(process.execPath)}:/usr/bin:/bin`;
  const shop = await workshop(makeRepository(), 'false', { ...model.env, PATH, ...env });
  await shop.instance.accounts.add({ alias: 'real', type, envVars: { CLAUDE_CODE_MAX_RETRIES: '0' } });
  const choices = { repository: shop.repository, agent: 'real', model: MODELS[type], ...asked };
  const { id, task } = await shop.client.createGoal({ objective: 'Remember', ...choices });
  const events = async (name: string) => eventsOf(await shop.client.getTask({ id: task.id }), name);
  return { ...shop, model, id, events };
}

// Claude Code does so in the test of a usage limit.
test.each(['codex', 'opencode'])('%s resumes its own session in the next round, in a new home', async (type) => {
  const { id, goal, model, events, instance } = await realGoal(type, (request) =>
    inRound(2, request) ? { say: 'All done.\nGOAL_COMPLETE' } : [RECALL, { say: 'Began.' }],
  );
  const { usage } = await goal(id, { status: 'done', roundCount: 2 });

  expect(model.requests.filter((request) => inRound(2, request)).map(remembers)).toEqual([true]);
  const [first, second] = await events('agent.finished');
  expect(second.sessionId).toBe(first.sessionId);
  // A resumed CLI reports totals that include its earlier runs.
  expect(usage.inputTokens).toBe(300);
  expect(await instance.goals.sessions.read(id)).toBeNull();
});

test('a budget stops a goal, and a session that cannot be resumed or is over the limit is dropped', async () => {
  const dear = { usage: { input: 100_000 } };
  const bloat = { run: 'head -c 2000000 /dev/urandom > ~/.claude/projects/big' };
  const script = (request: ModelRequest) =>
    inRound(2, request) ? [bloat, { say: 'All done.\nGOAL_COMPLETE' }] : [RECALL, { say: 'Began.', ...dear }];
  const limits = { maxCostUsd: 0.25, env: { GOAL_SESSION_LIMIT_MB: '1' } };
  const { id, goal, model, client, instance } = await realGoal('claude', script, limits);
  await goal(id, { status: 'stopped', roundCount: 1, task: { terminalReason: 'cost_cap_exceeded' } });
  expect(model.requests).toHaveLength(2);
  await expect(client.resumeGoal({ id })).rejects.toThrow('--max-cost');

  const kept = await instance.goals.sessions.read(id);
  const { sealed } = await instance.db
    .selectFrom('vault')
    .select('sealed')
    .where('domain', '=', 'goal-session')
    .executeTakeFirstOrThrow();
  expect(sealed.includes(kept.archive.subarray(0, 64))).toBe(false);
  await instance.goals.sessions.keep(id, { ...kept, id: '11111111-1111-4111-8111-111111111111' });
  const { usage } = await client.resumeGoal({ id, maxCostUsd: 1 });
  const { task } = await goal(id, { status: 'done', roundCount: 2 });
  expect(task.budgetUsd).toBeCloseTo(1 - usage.costUsd);
  expect(eventsOf(await client.getTask({ id: task.id }), 'session.dropped')).toMatchObject([
    {},
    { message: expect.stringContaining('over 1 MB') },
  ]);
  expect(model.requests.at(-1).text).toContain('Began.');
});

test('a usage limit is waited out in the same session, and an outage does not end the goal', async () => {
  const answers = [RECALL, { status: 429, headers: { 'retry-after': '7200' } }, { status: 529 }];
  const script = () => answers.shift() ?? { say: 'All done.\nGOAL_COMPLETE' };
  const { id, goal, model, instance, events } = await realGoal('claude', script);
  await goal(id, { status: 'active', task: { state: 'waiting' } });
  await instance.db.deleteFrom('account_pauses').execute();
  await instance.tasks.signal('usage_limit');
  await expect.poll(() => events('task.waiting')).toMatchObject([{ reason: 'usage_limit' }, { reason: 'job' }]);
  await instance.tasks.signal('job');
  await goal(id, { status: 'done', roundCount: 1, usage: { inputTokens: 200 } });
  expect(remembers(model.requests.at(-1))).toBe(true);
});
