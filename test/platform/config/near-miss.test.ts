import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { openInstance } from '../../../src/app/service/instance.js';
import { knownVariableNames } from '../../../src/app/service/variables.js';
import { Environment, refuseNearMisses } from '../../../src/platform/config/index.js';
import { meantName } from '../../../src/platform/config/near-miss.js';
import { tempDir } from '../../support/temp.js';

test.each([
  ['daily_max_cost_usd', 'DAILY_MAX_COST_USD'],
  ['DAILY_MAX_COST', 'DAILY_MAX_COST_USD'],
  ['MAX_DAILY_COST_USD', 'DAILY_MAX_COST_USD'],
  ['PROPR_DAILY_MAX_COST_USD', 'DAILY_MAX_COST_USD'],
  ['daily-max-cost-usd', 'DAILY_MAX_COST_USD'],
  ['DIALY_MAX_COST_USD', 'DAILY_MAX_COST_USD'],
  ['PULLWRIGHT_SANDBOX', 'PROPR_SANDBOX'],
  ['PUBLIC_URL', 'PROPR_PUBLIC_URL'],
  ['ANTHROPIC_KEY', 'ANTHROPIC_API_KEY'],
  ['ANTROPIC_API_KEY', 'ANTHROPIC_API_KEY'],
  ['GH_TOKNE', 'GH_TOKEN'],
  ['POLLING_INTERVAL_S', 'POLLING_INTERVAL_MS'],
])('%s is taken for %s', (written, meant) => {
  expect(meantName(written, knownVariableNames)).toBe(meant);
});

test("other programs' variables are left alone", () => {
  const others =
    `API_KEY TOKEN GL_TOKEN HF_TOKEN GITHUB_TOKEN GOOGLE_OAUTH_CLIENT_ID NPM_TOKEN OPENAI_API_KEY_2 GH_TOKEN2
    OPENROUTER_API_KEY FTP_PROXY ALL_PROXY all_proxy SSL_CERT_FILE NODE_EXTRA_CA_CERTS CODEX_HOME CLAUDE_CONFIG_DIR
    POSTGRES_PASSWORD WORKERS WORKER_DIR SERVICE_PORT ENGINE_SOCKET DOCKER_HOST PATH TZ NODE_ENV`.split(/\s+/);
  const unknown = others.filter((name) => !knownVariableNames.includes(name));
  expect(unknown.filter((name) => meantName(name, knownVariableNames))).toEqual([]);
});

test('no name of ours is ignored for its letter case', () => {
  const miscased = fc.constantFrom(...knownVariableNames).chain((name) => fc.mixedCase(fc.constant(name)));
  const isFound = (name: string) => expect(meantName(name, knownVariableNames)?.toUpperCase()).toBe(name.toUpperCase());
  fc.assert(
    fc.property(miscased, (name) => void isFound(name)),
    { seed: 1 },
  );
});

test('a near miss in .env stops the start before anything is written, and its value is not shown', async () => {
  const dir = tempDir();
  writeFileSync(join(dir, '.env'), '\ufeff# Caps\r\nexport DAILY_MAX_COST=5\r\n');
  await expect(openInstance(new Environment({ HOME: dir, PROPR_DATA_DIR: dir }))).rejects.toMatchObject({
    code: 'invalid_config',
    message: `${dir}/.env sets DAILY_MAX_COST, which Pullwright does not read; rename it to DAILY_MAX_COST_USD, or remove it.`,
  });
  expect(existsSync(join(dir, 'pullwright.db'))).toBe(false);
});

test("of the process's own variables, only those near a spend cap are refused", () => {
  const check = (values: object) => () =>
    refuseNearMisses(new Environment({ HOME: tempDir(), ...values }), knownVariableNames);
  expect(check({ PUBLIC_URL: '/', log_level: 'x' })).not.toThrow();
  expect(check({ daily_max_cost_usd: '5' })).toThrow('rename it to DAILY_MAX_COST_USD');
});
