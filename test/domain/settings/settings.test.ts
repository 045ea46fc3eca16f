import { expect, test } from 'vitest';
import { Settings } from '../../../src/domain/settings/index.js';
import { Environment } from '../../../src/platform/config/index.js';
import { testDatabase } from '../../support/store.js';
import { tempDir } from '../../support/temp.js';

const open = async (env = {}) => new Settings(await testDatabase(), new Environment({ HOME: tempDir(), ...env }));

test('a stored value wins over the environment, which wins over the default', async () => {
  const settings = await open({ AGENT_STALL_TIMEOUT_MS: '5' });
  expect(await settings.read()).toMatchObject({
    agent_stall_timeout_ms: 5,
    default_max_cost_usd: 20,
    daily_max_cost_usd: 100,
  });
  expect(await settings.update('AGENT_STALL_TIMEOUT_MS', ' 0 ')).toMatchObject({
    value: 0,
    default: 5,
    source: 'stored',
  });
  expect(await settings.update('agent_stall_timeout_ms', null)).toMatchObject({ value: 5, source: 'environment' });
});

test.each([
  ['agent_network_allow', 'a.example, *.b.example', ['a.example', '*.b.example']],
  ['agent_network_allow', ['a.example'], ['a.example']],
  ['agent_network_allow', '["a.example"]', ['a.example']],
  ['agent_network_allow', '', []],
  ['agent_network_mode', 'Restricted', 'restricted'],
  ['infra_lost_replacement', 'No', false],
  ['model_prices', { m: { input: 1, output: 2 } }, { m: { input: 1, output: 2 } }],
])('%s takes %j', async (key, typed, value) => {
  expect((await (await open()).update(key, typed)).value).toEqual(value);
});

test.each([
  ['daily_max_cost_usd', '', /set it to a number/],
  ['daily_max_cost_usd', '-1', /set it to a number/],
  ['agent_stall_timeout_ms', '10m', /whole number/],
  ['agent_stall_timeout_ms', String(2 ** 31), /whole number/],
  ['agent_network_allow', '*', /wildcards/],
  ['model_prices', '{"m":1}', /JSON such as/],
  ['agent_stal_timeout_ms', '1', /nearest is agent_stall_timeout_ms/],
])('%s refuses %j', async (key, typed, message) => {
  await expect((await open()).update(key, typed)).rejects.toThrow(message);
});
