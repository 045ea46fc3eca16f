import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { listedCost } from '../../../src/adapters/gateway/prices/listed.js';
import { NO_TOKENS } from '../../../src/contract/index.js';
import { write } from '../../domain/agent-accounts/setup.js';
import { startModelServer } from '../../support/model-server.js';
import { tempDir } from '../../support/temp.js';
import { realCli } from './real-cli.js';
import { adaptersWith, endingOf, exitWith, launchOf, ofType, parse, tokensIn } from './support.js';

const valueOfOption = (argv: string[], option: string) => argv[argv.indexOf(option) + 1];

test('Claude Code does not take a model of another maker to have a million tokens of context', async () => {
  const model = await startModelServer([{ say: 'Done.' }]);
  onTestFinished(() => model.close());
  const { run } = await realCli(model.env);
  expect((await run({ agent: 'claude', model: 'qwen3' }, {})).stdout).toContain('"contextWindow":128000');

  const contextOf = (name: string, env = {}) =>
    launchOf('claude', { model: name }, { env }).command.env.CLAUDE_CODE_MAX_CONTEXT_TOKENS;
  expect(['opus', 'us.anthropic.claude-opus-5-5'].map((name) => contextOf(name))).toEqual([undefined, undefined]);
  expect(contextOf('qwen3', { CLAUDE_CODE_MAX_CONTEXT_TOKENS: '32000' })).toBe('32000');
});

test("Vibe's tokens come from the export that it writes where it is told, its subagents' too", async () => {
  const home = tempDir();
  const { command, driver } = launchOf('vibe', {}, { home });
  const usage = { input_tokens: 100, output_tokens: 10, cached_input_tokens: 40, total_tokens: 110 };
  const folder = valueOfOption(command.argv, '--output-dir').replace('/home/node', home);
  write(join(home, '.vibe/logs/session/unified/s1/meta.json'), { session_id: 's1' });
  write(join(folder, 'export.json'), { session_id: 's1', usage, subagents: [{ usage }, { usage: null }] });
  expect(tokensIn(await driver.end(exitWith(0)))).toEqual({
    ...NO_TOKENS,
    inputTokens: 120,
    outputTokens: 20,
    cacheReadTokens: 80,
  });
});

test.for([
  ['Stopped: turn_limit', 'max_turns'],
  ['Stopped: refusal', 'other'],
])('Vibe’s "%s" ends the run as %s', async ([line, ending]) => {
  const said = { type: 'message', role: 'assistant', content: [{ text: 'Half done.' }] };
  expect(endingOf(await parse('vibe', [said], 3, [line]))).toBe(ending);
});

test('Vibe asks for the model that a subscription may use, which has a price', async () => {
  const endpoints = [{ protocol: 'mistral', baseUrl: 'http://127.0.0.1:3129/0/v1', token: 'dummy' }] as const;
  const config = launchOf('vibe', { endpoints: [...endpoints] }).homeFiles['.vibe/config.toml'];
  expect(config).toContain('name = "mistral-vibe-cli-latest"');
  const call = { model: '', tokens: { ...NO_TOKENS, inputTokens: 1e6 } };
  expect(await listedCost('mistral-vibe-cli-latest', call)).toBe(await listedCost('mistral-medium-3-5', call));
});

test.for([
  ['vibe', 'vibe: error: unrecognized arguments: --output-dir /home/node/.vibe/export', 'uv tool upgrade'],
  ['antigravity', 'error: invalid model selection (--model "old"): model old is not recognized', '`agy models`'],
])('%s is given a remedy for "%s"', async ([type, line, remedy]) => {
  const fatal = ofType(await parse(type, [], 1, [line]), 'error').find((error) => error.fatal);
  expect(fatal?.message).toContain(remedy);
});

test('Antigravity works in the workspace, and may reach the host of a login', () => {
  expect(valueOfOption(launchOf('antigravity').command.argv, '--add-dir')).toBe('/home/node/workspace');
  expect(adaptersWith().get('antigravity')?.hosts).toContain('daily-cloudcode-pa.googleapis.com');
});
