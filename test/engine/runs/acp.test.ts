import { test } from 'vitest';
import { workbench } from './workbench.js';

/** Writes a file, and then does what its prompt names. It never exits by itself, unless its turn is over. */
const AGENT = `
const { existsSync, writeFileSync } = require('node:fs');
const send = (message) => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }));
const say = (text) => send({ method: 'session/update', params: { update: { sessionUpdate: 'agent_message_chunk', content: { text } } } });
const state = process.env.HOME + '/.state';
const alive = setInterval(() => {}, 1000);
let end;
require('node:readline').createInterface({ input: process.stdin }).on('line', (line) => {
  const { id, method, params } = JSON.parse(line);
  if (method === 'initialize') send({ id, result: { protocolVersion: 1, agentCapabilities: { loadSession: true } } });
  if (method === 'session/new' || method === 'session/load') send({ id, result: { sessionId: 's1' } });
  if (method === 'session/cancel') writeFileSync(state, ''), end('cancelled');
  if (method !== 'session/prompt') return;
  end = (stopReason) => (send({ id, result: { stopReason } }), clearInterval(alive));
  writeFileSync('work.txt', 'work');
  const { text } = params.prompt[0];
  if (text === 'chatter') console.log('Loading plugins');
  if (text === 'flood') say('word '.repeat(1e6));
  if (text === 'recall') say('Saved: ' + existsSync(state)), end('end_turn');
});`;

async function benchWithAgent(context) {
  const bench = await workbench(context, { files: { 'agent.cjs': AGENT } });
  const envVars = { ACP_SESSION_PATHS: '.state' };
  await bench.accounts.add({ alias: 'mine', type: 'acp', command: 'node agent.cjs', envVars });
  return (options) => bench.prepare({ agent: { agent: 'mine' }, ...options });
}

test('a message that is not JSON, or too large, stops the agent and keeps its files', async (context) => {
  const prepare = await benchWithAgent(context);
  const causes = { chatter: /not a JSON-RPC message.*Loading plugins/, flood: /over 4000000 characters/ };
  for (const [prompt, cause] of Object.entries(causes)) {
    const { ending, file } = await (await prepare({ prompt })).agent();
    context.expect(ending).toEqual({ kind: 'failed', cause: 'agent', message: context.expect.stringMatching(cause) });
    context.expect(file('work.txt')).toBe('work');
  }
});

test('a stop cancels the turn first, so that the session can be resumed', async (context) => {
  const prepare = await benchWithAgent(context);
  const session = { kept: null, maxBytes: 1e6, keep: async (kept) => void Object.assign(session, { kept }) };
  const yielded = { kind: 'yielded', message: 'A message came' };
  const first = await prepare({ session, stopRequest: async () => (first.file('work.txt') ? yielded : null) });
  context.expect(await first.agent()).toMatchObject({ ending: yielded, sessionId: 's1' });
  const second = await (await prepare({ session, prompt: 'recall' })).agent();
  context.expect(second).toMatchObject({ ending: { kind: 'finished' }, summary: 'Saved: true' });
});
