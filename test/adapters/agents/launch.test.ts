import { parse } from 'smol-toml';
import { expect, test } from 'vitest';
import { adaptersWith, launchOf } from './support.js';

const lineOf = (...args: Parameters<typeof launchOf>) => launchOf(...args).command.argv.join(' ');
const endpoint = { protocol: 'openai', baseUrl: 'http://127.0.0.1:9/v1', token: 'run-token' } as const;

test('Claude Code gets its model, turn limit and session', () => {
  expect(lineOf('claude', { model: 'm' }, {}, { CLAUDE_MAX_TURNS: '7' })).toContain(
    'claude -p - --no-session-persistence --model m --max-turns 7 --output-format stream-json --verbose --dangerously-skip-permissions',
  );
  expect(lineOf('claude', { session: { resumeId: 's1' } })).toContain('claude -p - --resume s1 --max-turns 1000');
});

test('an effort level becomes the nearest that the CLI has, and an unknown one is refused', () => {
  expect(lineOf('claude', { effort: 'ULTRA' })).toContain('--effort max');
  expect(lineOf('claude', { effort: 'minimal' })).toContain('--effort low');
  expect(lineOf('antigravity', { model: 'antigravity-gemini-3.7-flash-low', effort: 'max' })).toContain(
    '--model gemini-3.7-flash-high',
  );
  expect(() => lineOf('codex', { effort: 'hihg' })).toThrow('use low, medium, high');
});

test('Codex streams as its variables say, but by SSE through the gateway', () => {
  const provider = (request = {}, variables = {}) =>
    parse(launchOf('codex', request, {}, variables).homeFiles['.codex/config.toml'] ?? '').model_providers;
  expect(provider()).toMatchObject({
    pullwright: { supports_websockets: true, stream_idle_timeout_ms: 1_800_000, stream_max_retries: 5 },
  });
  expect(provider({}, { CODEX_STREAM_TRANSPORT: 'SSE' })).toMatchObject({ pullwright: { supports_websockets: false } });
  expect(provider({}, { CODEX_STREAM_TRANSPORT: 'inherit' })).toBeUndefined();
  expect(provider({ endpoints: [endpoint] })).not.toHaveProperty('pullwright.supports_websockets');
});

test.each([
  ['opencode-big-pickle', 'opencode/big-pickle'],
  ['opencode-gpt-5-nano', 'opencode/gpt-5-nano'],
  ['opencode-openai/gpt-5.5', 'openai/gpt-5.5'],
  ['opencode:openrouter/qwen/coder', 'openrouter/qwen/coder'],
  ['opencode-go/kimi', 'opencode-go/kimi'],
  ['claude-sonnet-5', 'anthropic/claude-sonnet-5'],
])('OpenCode runs %s as %s', (model, native) => {
  expect(lineOf('opencode', { model })).toContain(`--model ${native}`);
});

test("OpenCode sends another provider's model to the gateway only if that is the account's own", () => {
  const config = (ownProvider: boolean) =>
    launchOf('opencode', { model: 'local/qwen', endpoints: [endpoint] }, { ownProvider }).command.env
      .OPENCODE_CONFIG_CONTENT;
  expect(config(true)).toContain(endpoint.baseUrl);
  expect(config(false)).not.toContain(endpoint.baseUrl);
});

test('Antigravity outlasts our deadline, and Vibe is pointed at its prompt file', () => {
  expect(lineOf('antigravity', {}, {}, { ANTIGRAVITY_TIMEOUT_MS: '600000' })).toContain('--print-timeout 660s');
  const { command, homeFiles } = launchOf('vibe', { model: 'devstral-small' });
  expect(command.argv[2]).toContain(`/home/node/${Object.keys(homeFiles)[0]}`);
  expect(command.env.VIBE_ACTIVE_MODEL).toBe('devstral-small');
});

test.each(['~/.claude', '$HOME/.claude', '.claude'])('the credential folder %s is refused', (path) => {
  expect(() => adaptersWith({ HOST_CLAUDE_DIR: path })).toThrow('absolute path');
});
