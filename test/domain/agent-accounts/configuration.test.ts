import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { REDACTED } from '../../../src/contract/index.js';
import { tempDir } from '../../support/temp.js';
import { testAccounts } from './setup.js';

const work = {
  alias: 'work',
  type: 'claude',
  envVars: { A: 'first-secret', B: 'second-secret' },
  providerKey: 'own-key-1234',
};

test('installed CLIs are listed after the configured agents, unless their alias is taken', async () => {
  const { accounts } = await testAccounts({}, ['claude', 'codex']);
  await accounts.add({ alias: 'Codex', type: 'CODEX' });
  expect(await accounts.list()).toMatchObject([
    { alias: 'Codex', type: 'codex', discovered: false },
    { alias: 'claude', discovered: true },
  ]);
});

test('secrets are neither shown nor stored in the clear', async () => {
  const { accounts, environment } = await testAccounts({ OPENAI_API_KEY: 'service-key' });
  expect(await accounts.add(work)).toMatchObject({ envVars: { A: REDACTED, B: REDACTED }, providerKey: REDACTED });
  const files = readdirSync(environment.dataDir, { withFileTypes: true }).filter((entry) => entry.isFile());
  const stored = files.map(({ name }) => readFileSync(join(environment.dataDir, name), 'latin1')).join();
  expect(stored).toContain('"alias":"work"');
  expect(/first-secret|own-key/.test(stored + JSON.stringify(await accounts.list()))).toBe(false);
  expect((await accounts.secrets()).map(({ value }) => value).sort()).toEqual([
    'first-secret',
    'own-key-1234',
    'second-secret',
    'service-key',
  ]);
});

test('saved back, a marker keeps a value, a new value replaces it and a removed key deletes it', async () => {
  const { accounts } = await testAccounts();
  const saved = await accounts.add({ ...work, envVars: { ...work.envVars, C: 'third' } });
  await accounts.replaceAll([{ ...saved, alias: 'renamed', envVars: { A: REDACTED, B: 'new' } }]);
  await accounts.replaceAll([{ id: saved.id, alias: 'renamed', type: 'claude' }]);
  const agent = await accounts.open({ agent: 'RENAMED' }, tempDir());
  expect(agent.env).toEqual({ A: 'first-secret', B: 'new' });
  expect(agent.upstreams).toMatchObject([{ key: 'own-key-1234' }]);
});

test.each([
  [{ envVars: { A: REDACTED } }, 'no stored value'],
  [{ envVars: { constructor: REDACTED } }, 'no stored value'],
  [{ providerKey: REDACTED }, 'none is stored'],
  [{ envVars: { 'A=B': 'x' } }, 'wrong name'],
  [{ envVars: { A: 'x\0' } }, 'NUL'],
  [{ alias: 'WORK' }, 'already an agent'],
  [{ alias: 'my agent' }, 'alias'],
  [{ id: '../up' }, 'id'],
  [{ type: 'emacs' }, 'use one of claude, codex'],
  [{ type: 'command' }, '--command'],
  [{ command: 'true' }, 'takes no shell line'],
  [{ configPath: '~/.claude' }, 'not absolute'],
  [{ configPath: 'logins/claude' }, 'not absolute'],
  [{ configPath: '~/.propr/agent-credentials/other/../..' }, 'not absolute'],
  [{ providerUrl: 'localhost:11434' }, 'http or https'],
  [{ providerUrl: 'http://user:password@host' }, 'without password'],
  [{ type: 'antigravity', providerKey: 'key' }, 'cannot use the model gateway'],
  [{ defaultModel: '--help' }, 'not a model id'],
  [{ supportedModels: ['a', 'b'], modelCustomLabels: { a: 'x', b: 'X' } }, 'short name'],
  [{ fallbackAgent: 'nobody' }, 'would not exist'],
])('%j is refused, and nothing is lost', async (change, message) => {
  const { accounts } = await testAccounts({}, []);
  const saved = await accounts.add(work);
  const attempt = accounts.replaceAll([saved, { id: 'other', alias: 'other', type: 'claude', ...change }]);
  await expect(attempt).rejects.toMatchObject({ code: 'invalid_input', message: expect.stringContaining(message) });
  expect(await accounts.list()).toEqual([saved]);
});

test('concurrent additions are all kept, and only the last default stays one', async () => {
  const { accounts } = await testAccounts({}, []);
  await Promise.all(['a', 'b', 'c'].map((alias) => accounts.add({ alias, type: 'codex', default: true })));
  expect((await accounts.list()).map((agent) => agent.default)).toEqual([false, false, true]);
});

test('an update changes only what it names, and a fallback follows a new alias', async () => {
  const { accounts } = await testAccounts({ OPENAI_API_KEY: 'service-key' });
  await accounts.add({ ...work, fallbackAgent: 'codex' });
  expect(await accounts.update('codex', { alias: 'spare', supportedModels: ['m'] })).toMatchObject({
    discovered: false,
    defaultModel: 'm',
  });
  expect((await accounts.profile({ agent: 'work' })).fallback).toEqual({ agent: 'spare', model: 'm' });
  await expect(accounts.remove('spare')).rejects.toThrow('change its fallback agent first');
  await accounts.remove('Work');
  expect(await accounts.secrets()).toEqual([{ value: 'service-key' }]);
  await expect(accounts.remove('work')).rejects.toMatchObject({ code: 'not_found' });
  await expect(accounts.remove('claude')).rejects.toThrow('disable it');
});

test('the default agent is the marked one, else a configured one, else one that has a key', async () => {
  const { accounts } = await testAccounts({ OPENAI_API_KEY: 'service-key' });
  expect(await accounts.route({})).toEqual({ agent: 'codex', model: 'gpt-6.1-sol' });
  expect(await accounts.route({ model: 'Sonnet' })).toEqual({ agent: 'claude', model: 'claude-sonnet-5-5' });
  await accounts.add({ alias: 'script', type: 'command', command: 'true' });
  expect(await accounts.route({ model: 'any-id' })).toEqual({ agent: 'script', model: 'any-id' });
  await accounts.update('opencode', { default: true });
  expect(await accounts.route({})).toEqual({ agent: 'opencode', model: null });
});

test('an agent that cannot be had is explained', async () => {
  const { accounts } = await testAccounts({}, ['claude']);
  await expect(accounts.route({ agent: 'codex' })).rejects.toThrow('npm install -g @openai/codex');
  await expect(accounts.route({ agent: 'clod' })).rejects.toMatchObject({
    code: 'unknown_agent',
    message: expect.stringContaining('use one of claude'),
  });
  await expect(accounts.profile({ agent: 'command' })).rejects.toThrow('--agent-command');
  await expect(accounts.profile({ agent: 'claude' })).rejects.toThrow(
    'set ANTHROPIC_API_KEY, or run `pullwright agent login claude`',
  );
  await accounts.update('claude', { enabled: false });
  await expect(accounts.route({ agent: 'claude' })).rejects.toThrow('disabled');
  await expect(accounts.route({})).rejects.toMatchObject({ code: 'unknown_agent' });
});

test('labels name an agent, a model or both, in any case and with hyphens in either', async () => {
  const { accounts } = await testAccounts();
  await accounts.add({
    alias: 'claude-work',
    type: 'claude',
    supportedModels: ['m-1', 'm-2'],
    modelCustomLabels: { 'm-2': 'big-one' },
  });
  const routes = {
    'Claude-Work': ['claude-work', 'm-1'],
    'claude-work-BIG-one': ['claude-work', 'm-2'],
    'claude-work-m-2': ['claude-work', 'm-2'],
    'claude-haiku': ['claude', 'claude-haiku-5-5'],
    'claude-sonnet-5-5': ['claude', 'claude-sonnet-5-5'],
    'opencode-big-pickle': ['opencode', 'opencode-big-pickle'],
    'gpt-5.5': ['codex', 'gpt-5.5'],
  };
  for (const [label, [agent, model]] of Object.entries(routes))
    expect(await accounts.routeLabel(label)).toEqual({ agent, model });
  await expect(accounts.routeLabel('claude-work-tiny')).rejects.toMatchObject({
    code: 'unknown_model',
    message:
      'claude-work has no model "tiny"; use one of llm-claude-work, llm-claude-work-m-1, llm-claude-work-big-one.',
  });
  await expect(accounts.routeLabel('vibe')).rejects.toMatchObject({
    code: 'unknown_agent',
    message: expect.stringContaining('llm-codex-sol'),
  });
});
