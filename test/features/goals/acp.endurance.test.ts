import { dirname } from 'node:path';
import { expect, test } from 'vitest';
import { makeRepository } from '../../support/git.js';
import { eventsOf } from '../../support/instance.js';
import { workshop } from '../../support/workshop.js';

/** Completes the goal only in a loaded session whose file has come back. The history that it replays is no answer. */
const AGENT = `
const { existsSync, writeFileSync } = require('node:fs');
const send = (message) => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }));
const say = (text) => send({ method: 'session/update', params: { update: { sessionUpdate: 'agent_message_chunk', content: { text } } } });
const state = process.env.HOME + '/.state';
let remembers = false;
require('node:readline').createInterface({ input: process.stdin }).on('line', (line) => {
  const { id, method, params } = JSON.parse(line);
  if (method === 'initialize') send({ id, result: { protocolVersion: 1, agentCapabilities: { loadSession: true } } });
  if (method === 'session/load') say('Began.'), (remembers = params.sessionId === 's1' && existsSync(state));
  if (method === 'session/new' || method === 'session/load') send({ id, result: { sessionId: 's1' } });
  if (method !== 'session/prompt') return;
  writeFileSync(state, '');
  writeFileSync(remembers ? 'second.txt' : 'first.txt', 'work');
  for (const piece of remembers ? ['All done.\\nGOAL_', 'COMPLETE'] : ['Began.']) say(piece);
  send({ id, result: { stopReason: 'end_turn', usage: { inputTokens: 100, outputTokens: 5 } } });
});`;

test('an ACP agent carries a goal through two rounds of one session', async () => {
  const source = makeRepository({ 'agent.cjs': AGENT });
  const PATH = `${dirname(process.execPath)}:/usr/bin:/bin`;
  const { instance, client, repository, goal } = await workshop(source, 'false', { PATH });
  const envVars = { ACP_SESSION_PATHS: '.state' };
  await instance.accounts.add({ alias: 'mine', type: 'acp', command: 'node agent.cjs', envVars });
  const { id, task } = await client.createGoal({ objective: 'Remember', repository, agent: 'mine' });

  const { usage } = await goal(id, { status: 'done', roundCount: 2 });
  expect(usage).toMatchObject({ inputTokens: 200, outputTokens: 10 });
  const runs = eventsOf(await client.getTask({ id: task.id }), 'agent.finished');
  expect(runs).toMatchObject([{ sessionId: 's1' }, { sessionId: 's1' }]);
});
