import { execFileSync } from 'node:child_process';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readUntrusted } from '../../../src/adapters/agents/index.js';
import { resetTime } from '../../../src/adapters/agents/output/reset-time.js';
import { listUntrusted } from '../../../src/adapters/agents/untrusted-files.js';
import { write } from '../../domain/agent-accounts/setup.js';
import { tempDir } from '../../support/temp.js';
import { endingOf, exitWith, launchOf, ofType, parse, recorded, tokensIn } from './support.js';

// The fixtures of Claude Code, Codex and OpenCode were recorded; those of Antigravity and Vibe follow their docs.

test.each(['claude', 'codex', 'opencode', 'antigravity'])(
  '%s reports its session, and each token once',
  async (type) => {
    const events = await parse(type, recorded(`${type}-success`));
    expect(ofType(events, 'session')).toHaveLength(1);
    expect(tokensIn(events)).toEqual({ inputTokens: 200, outputTokens: 40, cacheReadTokens: 40, cacheWriteTokens: 0 });
  },
);

test.each([
  ['claude', '401', 'credentials'],
  ['claude', '429', 'limit'],
  ['claude', '529', 'transient'],
  ['claude', 'max-turns', 'max_turns'],
  ['codex', '401', 'credentials'],
  ['codex', '429', 'limit'],
  ['opencode', '401', 'credentials'],
  ['opencode', '429', 'limit'],
])('%s after %s ends as %s, whatever its exit status', async (type, name, ending) => {
  for (const code of [0, 1]) expect(endingOf(await parse(type, recorded(`${type}-${name}`), code))).toBe(ending);
});

test.each([
  ['codex', { type: 'item.updated', item: { id: '1', type: 'todo_list', items: [{ text: 'Read', completed: true }] } }],
  [
    'opencode',
    {
      type: 'tool_use',
      part: {
        tool: 'todowrite',
        callID: '1',
        state: { status: 'completed', input: { todos: [{ content: 'Read', status: 'completed' }] } },
      },
    },
  ],
])('%s reports its to-do list', async (type, record) => {
  expect(ofType(await parse(type, [record]), 'todos')).toMatchObject([
    { todos: [{ text: 'Read', status: 'completed' }] },
  ]);
});

const turnFailed = (message: string) => ({ type: 'turn.failed', error: { message } });
const claudeResult = (result: string, is_error = true) => ({ type: 'result', subtype: 'success', is_error, result });

test.each([
  [
    'codex',
    [turnFailed('We’re currently experiencing high demand, which may cause temporary errors.')],
    [],
    'transient',
  ],
  ['codex', [turnFailed('stream disconnected before completion')], [], 'transient'],
  ['codex', [turnFailed('unexpected status 400 Bad Request: the timeout field is unknown')], [], 'other'],
  ['codex', [turnFailed('Your workspace is out of credits.')], [], 'limit'],
  ['codex', [{ type: 'error', message: "You've hit your usage limit. Try again later." }], [], 'limit'],
  ['claude', [claudeResult('Connection to the API was lost (ECONNRESET)')], [], 'transient'],
  ['claude', [claudeResult('Not logged in · Please run /login')], [], 'credentials'],
  ['opencode', [], ['level=ERROR message="stream error" error.error="AI_APICallError: Free usage exceeded"'], 'limit'],
  [
    'antigravity',
    [{ event: 'result', result: { status: 'error' } }],
    ['AGY_ERROR {"short_error":"RESOURCE_EXHAUSTED"}'],
    'limit',
  ],
  ['vibe', [], ['<vibe_stop_event>Turn limit of 3 reached</vibe_stop_event>'], 'max_turns'],
  ['vibe', [], ['Error: Rate limits exceeded. Please wait a moment.'], 'limit'],
  ['vibe', [], ['Error: API error from mistral', '  status: 401 Unauthorized'], 'credentials'],
  ['command', ['Rate limit exceeded'], ['status 429'], 'other'],
])('%s ends on %j %j as %s', async (type, stdout, stderr, ending) => {
  expect(endingOf(await parse(type, stdout, 1, stderr))).toBe(ending);
});

test.each([
  ["You've hit your limit · resets 1am (UTC)", '2026-09-02T01:00:00Z'],
  ['resets 1:30pm (UTC)', '2026-09-01T13:30:00Z'],
  ['resets 12pm (UTC)', '2026-09-01T12:00:00Z'],
  ['resets 12am (UTC)', '2026-09-02T00:00:00Z'],
  ['resets 3pm (America/New_York)', '2026-09-01T19:00:00Z'],
  ['resets Jan 2 at 9am (Asia/Kolkata)', '2027-01-02T03:30:00Z'],
  ['Claude AI usage limit reached|1788300000', '2026-09-01T22:00:00Z'],
  ['Upgrade to Pro or try again at 3:05 PM.', '2026-09-01T15:05:00Z'],
  ['Try again at Sep 3rd, 2026 3:05 PM.', '2026-09-03T15:05:00Z'],
  ['try again in 2 days 17 hours 14 minutes.', '2026-09-04T05:14:30Z'],
  ['Individual quota reached. Resets in 71h15m27s.', '2026-09-04T11:15:57Z'],
  ['retrying in 6h16m', '2026-09-01T18:16:30Z'],
  ['Please try again in 1.5s.', '2026-09-01T12:00:31.500Z'],
  ['try again later', null],
  ['resets 3pm (soon)', null],
])('the limit in "%s" ends at %s', (message, expected) => {
  expect(resetTime(message, Date.parse('2026-09-01T12:00:30Z'))).toBe(expected && Date.parse(expected));
});

test("a time without a zone is in the agent's own TZ", () => {
  const { driver } = launchOf('codex', {}, { env: { TZ: 'Europe/Berlin' } });
  const line = turnFailed("You've hit your usage limit. Try again at Sep 3rd, 2099 3:05 PM.");
  expect(driver.stdout(JSON.stringify(line))).toMatchObject([{ resetsAt: Date.parse('2099-09-03T13:05:00Z') }]);
});

test("Claude's limit carries its reset time, in the old form and the new", async () => {
  const old = await parse('claude', [claudeResult('Claude AI usage limit reached|1788300000', false)]);
  const said = { type: 'assistant', error: 'rate_limit', message: { content: [{ type: 'text', text: 'Limit' }] } };
  const info = { type: 'rate_limit_event', rate_limit_info: { status: 'rejected', resetsAt: 1788300000 } };
  for (const events of [old, await parse('claude', [info, said], 1)]) {
    expect(ofType(events, 'limit')).toMatchObject([{ resetsAt: 1788300000_000 }]);
    expect(endingOf(events)).toBe('limit');
  }
});

test("Claude's endless whitespace shows at once, and the spaces within an answer do not", () => {
  const { driver } = launchOf('claude');
  const delta = (text: string) =>
    driver.stdout(JSON.stringify({ type: 'stream_event', event: { type: 'content_block_delta', delta: { text } } }));
  expect(['a', ' ', 'b', ' '].flatMap(delta)).toEqual([]);
  expect([' ', '\n', ' '].flatMap(delta)).toMatchObject([{ text: 'a b  ' }, { text: '\n' }, { text: ' ' }]);
});

test('a tool call whose result was cut still ends', async () => {
  const lines = recorded('claude-success').map((line) => (line.includes('"tool_result"') ? line.slice(0, 120) : line));
  const events = await parse('claude', lines);
  expect(ofType(events, 'tool_end')).toHaveLength(1);
  expect(endingOf(events)).toBe('succeeded');
});

test("Codex's reconnect notices are shown, and fail no later turn", async () => {
  const notice = { type: 'error', message: 'Reconnecting... 1/5 (last status: 429 Too Many Requests)' };
  const events = await parse('codex', [notice, ...recorded('codex-success')]);
  expect(ofType(events, 'error')).toMatchObject([{ message: notice.message, fatal: false }]);
  expect(endingOf(events)).toBe('succeeded');
});

test("a command's blank lines are blank texts, and its summary is its end", async () => {
  const events = await parse('command', [...Array(3000).fill('x'.repeat(99)), ' ', '', 'The end.']);
  expect(ofType(events, 'text').slice(-3)).toMatchObject([{ text: ' \n' }, { text: '\n' }, { text: 'The end.\n' }]);
  expect(ofType(events, 'result')[0]?.summary).toMatch(/^x{99}\n.{90000,100000}The end\.$/s);
});

test("Vibe's newer entries are read, and its tokens come from its session while it runs", async () => {
  const home = tempDir();
  const { driver, pollTranscript } = launchOf('vibe', {}, { home });
  const save = (tokens: number) =>
    write(join(home, '.vibe/logs/session/s/meta.json'), { session_id: 's1', stats: { session_prompt_tokens: tokens } });
  const before = await pollTranscript?.();
  save(100);
  const after = await pollTranscript?.();
  expect(after?.version).not.toBe(before?.version);
  expect(after?.events).toMatchObject([{ sessionId: 's1' }, { tokens: { inputTokens: 100 } }]);
  expect(await pollTranscript?.()).toEqual({ version: after?.version, events: [] });
  save(250);
  const entries = [
    { type: 'effect', id: 'e', title: 'bash', state: { status: 'failed', outputText: 'no' } },
    { type: 'message', role: 'assistant', content: [{ text: 'All done.' }] },
  ];
  const events = [
    ...entries.flatMap((entry) => driver.stdout(JSON.stringify(entry))),
    ...(await driver.end(exitWith(0))),
  ];
  expect(events.slice(1)).toMatchObject([
    { failed: true },
    { text: 'All done.' },
    { tokens: { inputTokens: 150 } },
    { succeeded: true },
  ]);
});

test("an agent's files are not read through links, from a FIFO or past the limit", async () => {
  const [home, outside] = [tempDir(), tempDir()];
  write(join(home, 'dir/file'), 'plain');
  symlinkSync(write(join(outside, 'file'), 'private'), join(home, 'link'));
  symlinkSync(outside, join(home, 'linked-dir'));
  execFileSync('mkfifo', [join(home, 'fifo')]);
  expect(await readUntrusted(home, 'dir/file', 5)).toBe('plain');
  expect(await readUntrusted(home, 'dir/file', 4)).toBeNull();
  for (const path of ['link', 'linked-dir/file', 'fifo', 'fifo/x', 'dir', 'missing']) {
    expect(await readUntrusted(home, path, 100)).toBeNull();
  }
  for (const path of ['linked-dir', 'fifo']) expect(await listUntrusted(home, path, 10)).toEqual([]);
});
