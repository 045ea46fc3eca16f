import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, describe, type TestContext, test, vi } from 'vitest';
import { write } from '../../domain/agent-accounts/setup.js';
import type { Script } from '../../support/model-server.js';
import { scriptedModel, TOOLS_BIN, workbench } from './workbench.js';

const MODELS = { claude: 'claude-sonnet-4-6', codex: 'gpt-5.5', opencode: 'openai/gpt-5.5' };
const types = Object.keys(MODELS) as (keyof typeof MODELS)[];
const retryAtOnce = { 'retry-after': '0' };

vi.setConfig({ maxConcurrency: 3, testTimeout: 240_000 });

beforeEach((context) => {
  if (types.every((type) => existsSync(join(TOOLS_BIN, type)))) return;
  const reason = 'The agent CLIs are not installed (npm ci --prefix test/tools)';
  if (process.env.CI) throw new Error(reason);
  context.skip(reason);
});

async function cli(context: TestContext, type: keyof typeof MODELS, script: Script, env = {}) {
  const model = await scriptedModel(context, script);
  const bench = await workbench(context, { env: { ...model.env, CODEX_STREAM_MAX_RETRIES: '0', ...env } });
  await bench.accounts.add({ alias: 'real', type, envVars: { CLAUDE_CODE_MAX_RETRIES: '1' } });
  return {
    model,
    bench,
    run: (options = {}) => bench.agent({ agent: { agent: 'real' }, model: MODELS[type], ...options }),
  };
}

describe.concurrent.for(types)('%s', (type) => {
  test('waits for the reset of a usage limit', async (context) => {
    const before = Date.now();
    const { ending } = await (await cli(context, type, [{ status: 429, headers: { 'retry-after': '7200' } }])).run();
    const resetsAt = context.expect.toSatisfy((at) => at >= before + 7_200_000 && at <= Date.now() + 7_200_000);
    context.expect(ending).toMatchObject({ kind: 'usage_limit', resetsAt });
  });

  test('fails on 529 as a transient fault of the provider', async (context) => {
    const { ending } = await (await cli(context, type, [{ status: 529, headers: retryAtOnce }])).run();
    context.expect(ending).toMatchObject({ kind: 'failed', cause: 'provider_transient' });
  });

  test('fails on 401 for its credentials', async (context) => {
    const { ending } = await (await cli(context, type, [{ status: 401 }])).run();
    context.expect(ending).toMatchObject({ kind: 'failed', cause: 'credentials' });
  });

  test('is stopped when the model streams whitespace', async (context) => {
    const { ending } = await (await cli(context, type, [{ whitespace: true }])).run();
    context.expect(ending).toMatchObject({ kind: 'interrupted', reason: 'degenerate_output' });
  });

  test('is stopped when it repeats a failing tool call, and each answer is charged once', async (context) => {
    const script = [{ say: 'Trying again.', run: 'echo broken; exit 1', loop: true }];
    const { model, run } = await cli(context, type, script, { AGENT_LOOP_LIMIT: '3' });
    const { ending, summary, sessionId, charges, recorded } = await run();

    context.expect(ending).toMatchObject({ kind: 'interrupted', reason: 'looping' });
    context.expect(recorded('watchdog.tripped')).toMatchObject([{ rule: 'looping', count: 3 }]);
    context.expect([summary, sessionId]).toEqual(['Trying again.', context.expect.any(String)]);
    context
      .expect(charges[0])
      .toEqual({ inputTokens: 100, outputTokens: 20, costUsd: context.expect.any(Number), estimated: false });
    context.expect(charges.length).toSatisfy((count: number) => count >= 3 && count <= model.requests.length);
  });
});

test('each is stopped as stalled when the model hangs', async (context) => {
  const agents = await Promise.all(types.map((type) => cli(context, type, [{ hang: true }])));
  const running = Promise.all(agents.map(({ run }) => run()));
  await context.expect
    .poll(() => agents.every(({ model }) => model.requests.length > 0), { timeout: 200_000 })
    .toBe(true);

  // From here on, each tenth of a second is more than the default ten minutes.
  const now = performance.now.bind(performance);
  const from = now();
  const clock = vi.spyOn(performance, 'now').mockImplementation(() => from + (now() - from) * 7000);
  context.onTestFinished(() => clock.mockRestore());
  for (const { ending, recorded } of await running) {
    context.expect(ending).toMatchObject({ kind: 'interrupted', reason: 'stalled' });
    context.expect(recorded('watchdog.tripped')).toMatchObject([{ rule: 'inactivity', threshold: 600_000 }]);
  }
});

describe.concurrent('Claude Code', () => {
  const endless: Script = ({ turn }) => ({ run: `echo ${turn} >> turns; echo ${turn}` });

  test('ends at its turn limit', async (context) => {
    const { ending, file } = await (await cli(context, 'claude', endless, { CLAUDE_MAX_TURNS: '2' })).run();
    context.expect(ending).toMatchObject({ kind: 'interrupted', reason: 'max_turns' });
    context.expect(file('turns')).toBe('0\n1\n');
  });

  test('is metered from its events when it talks to its provider itself', async (context) => {
    const model = await scriptedModel(context, [{ say: 'Nothing to do.' }]);
    const bench = await workbench(context);
    const targetPort = Number(new URL(model.url).port);
    await bench.repos.update(bench.repository.id, {
      portForwards: [{ name: 'model', port: 8080, targetHost: '127.0.0.1', targetPort }],
    });
    const login = { claudeAiOauth: { accessToken: 'login-token', expiresAt: 4e12, scopes: ['user:inference'] } };
    write(join(bench.root, 'home/.claude/.credentials.json'), login);
    const envVars = { ANTHROPIC_BASE_URL: 'http://127.0.0.1:8080' };
    await bench.accounts.add({ alias: 'direct', type: 'claude', envVars });
    const run = () => bench.agent({ agent: { agent: 'direct' }, model: MODELS.claude, capUsd: 0.0001 });

    const { ending, charges } = await run();
    const total = (field: string) => charges.reduce((sum, charge) => sum + charge[field], 0);
    context.expect([ending.kind, total('inputTokens'), total('outputTokens')]).toEqual(['finished', 100, 20]);
    context.expect(total('costUsd')).toBeCloseTo(0.0006, 6);
    model.script = endless;
    context.expect((await run()).ending).toMatchObject({ kind: 'interrupted', reason: 'cost_cap_exceeded' });
  });
});
