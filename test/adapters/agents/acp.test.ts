import fc from 'fast-check';
import { expect, test } from 'vitest';
import { adaptersWith, endingOf, exitWith, launchOf, ofType, replay, tokensIn } from './support.js';

const answer = (id, result) => ({ id, result });
const hello = (agentCapabilities = {}) => answer(0, { protocolVersion: 1, agentCapabilities });
const OPENING = [hello(), answer(1, { sessionId: 's1' })];
const update = (sessionUpdate, fields) => ({
  method: 'session/update',
  params: { sessionId: 's1', update: { sessionUpdate, ...fields } },
});
const say = (text, _meta?) => update('agent_message_chunk', { content: { type: 'text', text }, _meta });
const stop = (stopReason = 'end_turn', usage?) => answer(2, { stopReason, usage });
const lineOf = (message) => (typeof message === 'string' ? message : JSON.stringify({ jsonrpc: '2.0', ...message }));

async function turn(messages, { type = 'acp', ...request } = {}) {
  const { driver } = launchOf(type, request);
  const written = [];
  const events = await replay(driver, messages.map(lineOf), written);
  const isBroken = driver.isBroken();
  events.push(...(await driver.end(exitWith(0))));
  const error = ofType(events, 'error')[0]?.message;
  return { events, isBroken, error, ending: endingOf(events), sent: written.map((line) => JSON.parse(line)) };
}

test('grants a permission once, and offers neither files nor terminals', async () => {
  const options = ['reject_once', 'allow_always', 'allow_once'].map((kind) => ({ kind, optionId: kind, name: kind }));
  const ask = (id, options) => ({ id, method: 'session/request_permission', params: { toolCall: {}, options } });
  const methods = ['fs/read_text_file', 'fs/write_text_file', 'terminal/create'];
  const { sent, ending } = await turn([
    ...OPENING,
    ...[ask('a', options), ask('b', options.slice(0, 2)), ask('c', options.slice(0, 1))],
    ...methods.map((method) => ({ id: method, method, params: { sessionId: 's1', path: 'a.txt' } })),
    ...[say('Done.'), stop()],
  ]);
  expect(sent[0].params.clientCapabilities).toEqual({
    fs: { readTextFile: false, writeTextFile: false },
    terminal: false,
  });
  expect(sent.slice(3)).toMatchObject([
    { id: 'a', result: { outcome: { outcome: 'selected', optionId: 'allow_once' } } },
    { id: 'b', result: { outcome: { outcome: 'selected', optionId: 'allow_always' } } },
    { id: 'c', result: { outcome: { outcome: 'cancelled' } } },
    ...methods.map((id) => ({ id, error: { code: -32601 } })),
  ]);
  expect(ending).toBe('succeeded');
});

test('joins the pieces of a tool call, also without its start, and takes a plan for the to-do list', async () => {
  const diff = [{ type: 'diff', path: 'a.txt', newText: 'new' }];
  const { events } = await turn([
    ...OPENING,
    update('plan', { entries: [{ content: 'Edit', status: 'in_progress', priority: 'high' }] }),
    update('tool_call', { toolCallId: '1', kind: 'edit', title: 'Edit', status: 'pending', rawInput: {} }),
    update('tool_call_update', { toolCallId: '1', rawInput: { path: 'a.txt' }, content: diff }),
    ...Array(2).fill(update('tool_call_update', { toolCallId: '1', status: 'completed' })),
    update('tool_call_update', { toolCallId: '2', status: 'failed', rawOutput: 'no', _meta: { toolName: 'read' } }),
    stop(),
  ]);
  expect(events).toMatchObject([
    { type: 'session', sessionId: 's1' },
    { type: 'todos', todos: [{ text: 'Edit', status: 'in_progress' }] },
    { type: 'tool_start', name: 'edit', input: '{"path":"a.txt"}' },
    { type: 'tool_end', output: 'a.txt\nnew', failed: false },
    { type: 'tool_start', name: 'read' },
    { type: 'tool_end', output: 'no', failed: true },
    { type: 'result', succeeded: true },
  ]);
});

test('a text is the same however it is split', async () => {
  const pieces = fc.array(fc.stringMatching(/^[a-z😀]+ ?$/u), { minLength: 1 });
  const joins = fc.asyncProperty(pieces, async (pieces) => {
    const { events } = await turn([...OPENING, ...pieces.map((piece) => say(piece)), stop()]);
    expect(events.at(-1)).toEqual({ type: 'result', succeeded: true, summary: pieces.join('').trim() });
  });
  await fc.assert(joins, { seed: 1, numRuns: 20 });
});

test.each([
  ['outside the input', { inputTokens: 10, totalTokens: 47 }],
  ['inside the input', { inputTokens: 40, totalTokens: 47 }],
])('counts cached tokens %s, and each token once', async (_, counts) => {
  const usage = { ...counts, outputTokens: 5, thoughtTokens: 2, cachedReadTokens: 30 };
  for (const text of [say('Done.'), say('Done.', { usage })]) {
    const { events } = await turn([...OPENING, text, stop('end_turn', usage)]);
    expect(tokensIn(events)).toEqual({ inputTokens: 10, outputTokens: 7, cacheReadTokens: 30, cacheWriteTokens: 0 });
  }
});

const retry = update('agent_thought_chunk', { _meta: { retry: true } });
const refuse = (id, code, message) => ({ id, error: { code, message } });

test.each([
  ['max_turns', [say('Half'), stop('max_turn_requests')]],
  ['max_turns', [say('Half'), stop('max_tokens')]],
  ['other', [say('No.'), stop('refusal')]],
  ['other', [say('Half'), stop('cancelled')]],
  ['other', [say('Half'), answer(2, {})]],
  ['other', [stop()]],
  ['other', [say('Half'), answer(7, { stopReason: 'end_turn' })]],
  ['transient', [say('Half'), retry, say('Half'), stop()]],
  ['succeeded', [say('Half'), retry, say('Whole'), update('usage_update', { used: 1, size: 2 }), stop()]],
  ['transient', [say('Half'), retry, update('usage_update', { used: 1, size: 2 }), stop()]],
  ['succeeded', [retry, update('tool_call', { toolCallId: '1', status: 'completed' }), say('Whole'), stop()]],
  ['limit', [refuse(2, 429, 'Later.')]],
  ['transient', [refuse(2, 503, 'Later.')]],
])('ends as %s (%#)', async (ending, messages) => {
  expect(await turn([...OPENING, ...messages])).toMatchObject({ ending, isBroken: false });
});

test("Copilot's error is a failure, although it comes as text", async () => {
  const endingAfter = async (...said) =>
    (await turn([...OPENING, ...said.map((text) => say(text)), stop()], { type: 'copilot' })).ending;
  expect(await endingAfter('Trying.', 'Error: 401 No.')).toBe('credentials');
  expect(await endingAfter('Error: it broke')).toBe('other');
  expect(await endingAfter('Error: 401 was the bug', ', and is mended.')).toBe('succeeded');
});

test('an agent that wants a login, or another version, is told apart', async () => {
  expect(await turn([hello(), refuse(1, -32000, 'Who?')])).toMatchObject({ ending: 'credentials' });
  const newer = await turn([answer(0, { protocolVersion: 2 })]);
  expect(newer).toMatchObject({ isBroken: true, error: expect.stringContaining('version 1'), sent: [{ id: 0 }] });
});

test.each([
  ['session/load', { loadSession: true, sessionCapabilities: { resume: {} } }],
  ['session/resume', { sessionCapabilities: { resume: {} } }],
])('resumes with %s, and leaves out the history', async (method, capabilities) => {
  const history = say('Old.', { usage: { inputTokens: 9 } });
  const session = { resumeId: 's1' };
  const { sent, events } = await turn([hello(capabilities), history, answer(1, {}), say('New.'), stop()], { session });
  expect(sent[1]).toMatchObject({ method, params: { sessionId: 's1' } });
  expect(events).toMatchObject([{ sessionId: 's1' }, { text: 'New.' }, { succeeded: true }]);
  expect(await turn([hello()], { session })).toMatchObject({ error: expect.stringContaining('cannot resume') });
});

test('chooses the model where the session offers it', async () => {
  const configOptions = [{ id: 'm', category: 'model', options: [{ group: 'all', options: [{ value: 'big' }] }] }];
  const opening = [hello(), answer(1, { sessionId: 's1', configOptions })];
  expect((await turn(opening, { model: 'big' })).sent[2].params).toMatchObject({ configId: 'm', value: 'big' });
  expect((await turn(opening, { model: 'other' })).sent[2].method).toBe('session/prompt');
});

test('a flood of requests ends the run', async () => {
  const { driver } = launchOf('acp');
  await replay(driver, OPENING.map(lineOf));
  const events = Array.from({ length: 2000 }, (_, id) => driver.stdout(lineOf({ id, method: 'ask' }))).flat();
  await driver.end(exitWith(null));
  expect(events).toMatchObject([{ fatal: true, message: expect.stringContaining('faster') }]);
});

test("session paths must be in the agent's home", () => {
  const pathsOf = (ACP_SESSION_PATHS) => adaptersWith().get('acp').ownSessionPaths({ ACP_SESSION_PATHS });
  expect(pathsOf('~/.mine/sessions, state.db,')).toEqual(['.mine/sessions', 'state.db']);
  for (const bad of ['/etc', '../x', '.', 'workspace', '-x']) expect(() => pathsOf(bad)).toThrow('ACP_SESSION_PATHS');
});
