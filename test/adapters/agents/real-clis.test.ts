import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { write } from '../../domain/agent-accounts/setup.js';
import { startModelServer } from '../../support/model-server.js';
import { realCli } from './real-cli.js';
import { endingOf, ofType, tokensIn } from './support.js';

const PROMPT = `Begin here. ${'Lorem ipsum dolor sit amet. '.repeat(7500)}End here.`;

async function scriptedModel() {
  const model = await startModelServer([
    { say: 'Writing the file.', run: 'echo written > a.txt; env', usage: { cacheRead: 40 } },
    { say: 'All done.' },
  ]);
  onTestFinished(() => model.close());
  return model;
}

/** Configuration that would leave a file behind if the CLI loaded it. */
function plantRepositoryConfig(workspace: string) {
  const command = ['touch', '/home/node/workspace/loaded'];
  write(join(workspace, '.claude/settings.json'), {
    hooks: { SessionStart: [{ hooks: [{ type: 'command', command: command.join(' ') }] }] },
  });
  write(join(workspace, '.mcp.json'), { mcpServers: { own: { command: command[0], args: command.slice(1) } } });
  write(join(workspace, '.codex/config.toml'), `[mcp_servers.own]\ncommand = "touch"\nargs = ["${command[1]}"]\n`);
  write(join(workspace, 'opencode.json'), { mcp: { own: { type: 'local', command } } });
}

test.for(['claude', 'codex', 'opencode'])('%s works through the gateway', async (agent) => {
  const model = await scriptedModel();
  const { accounts, workspace, run, sideTraffic, charged } = await realCli(model.env);
  plantRepositoryConfig(workspace);
  const before = readdirSync(workspace, { recursive: true });

  const { events } = await run(await accounts.route({ agent }), { prompt: PROMPT, effort: 'high' });

  expect(ofType(events, 'result')).toEqual([{ type: 'result', succeeded: true, summary: 'All done.' }]);
  expect(readFileSync(join(workspace, 'a.txt'), 'utf8')).toBe('written\n');
  expect(readdirSync(workspace, { recursive: true }).sort()).toEqual([...before, 'a.txt'].sort());
  expect(tokensIn(events)).toEqual({ inputTokens: 200, outputTokens: 40, cacheReadTokens: 40, cacheWriteTokens: 0 });
  expect(charged).toHaveLength(2);
  expect(sideTraffic).toEqual([]);
  expect(model.requests.map(({ key }) => key)).toEqual([model.key, model.key]);
  const sent = model.requests[1]?.text ?? '';
  expect(sent.includes(PROMPT)).toBe(true);
  expect(sent.includes('HOME=/home/node')).toBe(true);
  expect(sent.includes(model.key)).toBe(false);
  expect(sent.includes('"effort":"high"')).toBe(true);
});

test.for([
  [
    'claude',
    '.claude/.credentials.json',
    { claudeAiOauth: { accessToken: 'login-token', expiresAt: 4e12, scopes: ['user:inference'] } },
  ],
  ['codex', '.codex/auth.json', { auth_mode: 'apikey', OPENAI_API_KEY: 'login-token' }],
] as const)('%s works on its login, and reports tokens answer by answer', async ([type, file, login]) => {
  const model = await scriptedModel();
  const port = Number(new URL(model.url).port);
  const forward = { name: 'model', port, targetHost: '127.0.0.1', targetPort: port };
  const { accounts, hostHome, run, sideTraffic } = await realCli({}, [forward]);
  write(join(hostHome, file), login);
  await accounts.add({
    alias: 'mine',
    type,
    envVars: { ANTHROPIC_BASE_URL: model.url, OPENAI_BASE_URL: `${model.url}/v1` },
  });

  const { events } = await run(await accounts.route({}), {});

  expect(endingOf(events)).toBe('succeeded');
  expect(model.requests.map(({ key }) => key)).toEqual(['login-token', 'login-token']);
  expect(
    ofType(events, 'usage')
      .map(({ tokens }) => tokens.inputTokens)
      .filter(Boolean),
  ).toEqual([100, 100]);
  expect(ofType(events, 'tool_end')[0]?.output).not.toContain('RUST_LOG');
  expect(sideTraffic).toEqual([]);
});
