import { describe, expect, onTestFinished, test } from 'vitest';
import { PATH } from '../../adapters/agents/real-cli.js';
import { makeRepository } from '../../support/git.js';
import { testInstance } from '../../support/instance.js';
import { type ModelRequest, type Step, startModelServer } from '../../support/model-server.js';

/** The provider's own rates for a million tokens: input, output and cache reads. The price table lacks the last two. */
const RATES = {
  'claude-sonnet-4-6': [3, 15, 0.3],
  'gpt-5.5': [5, 30, 0.5],
  'claude-opus-9': [15, 75, 1.5],
  'gpt-9': [10, 60, 1],
};
const USAGE = { input: 4000, output: 12_000, cacheRead: 20_000 };
const ROUNDING_ERROR = 1e-9;

function costOf(model: string): number {
  const [input, output, cacheRead] = RATES[model];
  return (USAGE.input * input + USAGE.output * output + USAGE.cacheRead * cacheRead) / 1e6;
}

/** An instance with one agent, whose provider bills every request that it does not refuse. */
async function billed(agent: object, answer: (request: ModelRequest) => Step | Promise<Step>, ownKey = false) {
  const bill: number[] = [];
  const provider = await startModelServer(async (request) => {
    const step = await answer(request);
    if (!step.status) bill.push(costOf(request.model));
    return { ...step, usage: USAGE };
  });
  onTestFinished(() => provider.close());
  const pw = await testInstance({ PATH, ...(!ownKey && provider.env) });
  await pw.accounts.add({ alias: 'paid', default: true, envVars: ownKey ? provider.env : {}, ...agent });

  async function run(maxCostUsd: number) {
    const task = await pw.run(makeRepository(), { overrides: { maxCostUsd } });
    const total = bill.reduce((sum, usd) => sum + usd, 0);
    console.info(`${bill.length} requests: billed $${total.toFixed(3)}, counted $${task.usage.costUsd?.toFixed(3)}`);
    expect(total - Math.max(0, ...bill)).toBeLessThan(maxCostUsd);
    expect((task.usage.costUsd ?? 0) + ROUNDING_ERROR).toBeGreaterThanOrEqual(total);
    expect((await pw.tasks.metrics()).spentTodayUsd).toBeCloseTo(task.usage.costUsd ?? 0);
    return { task, total };
  }
  return { pw, provider, run };
}

const neverDone = ({ turn }: ModelRequest) => ({ run: `env; echo ${turn} > turn` });

describe.for([
  ['claude', '', 'claude-sonnet-4-6', 'claude-opus-9'],
  ['codex', '', 'gpt-5.5', 'gpt-9'],
  ['opencode', 'openai/', 'gpt-5.5', 'gpt-9'],
])('%s', ([type, prefix, known, unknown]) => {
  test('is stopped at the cap, and counted exactly, on a known model', async () => {
    const { task, total } = await (await billed({ type, defaultModel: prefix + known }, neverDone)).run(1);
    expect(task).toMatchObject({ terminalReason: 'cost_cap_exceeded', usage: { estimated: false } });
    expect(task.usage.costUsd).toBeCloseTo(total, 6);
    expect(total).toBeGreaterThanOrEqual(1);
  });

  test('is stopped at the cap on an unknown model, with a key among its variables that it never sees', async () => {
    const { provider, run } = await billed({ type, defaultModel: prefix + unknown }, neverDone, true);
    expect((await run(3)).task).toMatchObject({ terminalReason: 'cost_cap_exceeded', usage: { estimated: true } });
    expect(provider.requests[1]?.text).toContain('HOME=/home/node');
    for (const { key, text } of provider.requests) expect([key, text.includes(key)]).toEqual([provider.key, false]);
  });

  test('says to add credit when the account has none, and waits for it', async () => {
    const refusal =
      type === 'claude'
        ? { status: 400, message: 'Your credit balance is too low to access the Anthropic API.' }
        : { status: 429, message: 'You exceeded your current quota, please check your plan and billing details.' };
    const { pw } = await billed({ type, defaultModel: prefix + known }, () => refusal);
    const { events } = await pw.until(await pw.start(makeRepository()), ({ state }) => state === 'waiting');
    expect(events.at(-1).data).toMatchObject({ reason: 'connection', message: expect.stringContaining('add credit') });
  });
});

describe("a script with a provider's key", () => {
  const ask = (flags = '') =>
    `curl -sf ${flags} "$ANTHROPIC_BASE_URL/v1/messages" -H "x-api-key: $ANTHROPIC_API_KEY" -d '{"model":"claude-opus-9","max_tokens":${USAGE.output},"stream":true,"messages":[]}'`;

  test('cannot pass the cap with 32 requests at once', async () => {
    const command = `for n in $(seq 32); do ${ask()} > /dev/null & done; wait`;
    const { task } = await (await billed({ type: 'command', command }, () => ({ say: 'ok' }), true)).run(20);
    expect(task.terminalReason).toBe('cost_cap_exceeded');
  });

  test('nor with streams that it leaves before their usage comes', async () => {
    const command = `for n in $(seq 30); do ${ask('--max-time 1')} > /dev/null; done`;
    const { task } = await (await billed({ type: 'command', command }, () => ({ hang: true }), true)).run(3);
    expect(task).toMatchObject({ terminalReason: 'cost_cap_exceeded', usage: { estimated: true } });
  });
});

test('Codex is left to wait out a per-minute limit that comes inside a stream', async () => {
  const message = 'Rate limit reached for gpt-5.5 on tokens per min (TPM). Please try again in 27.6s.';
  const failed = { type: 'response.failed', response: { error: { code: 'rate_limit_exceeded', message } } };
  const provider = await startModelServer(() =>
    provider.requests.length === 1 ? { endWith: failed } : [{ run: 'touch a' }],
  );
  onTestFinished(() => provider.close());
  const pw = await testInstance({ PATH, ...provider.env });
  const task = await pw.run(makeRepository(), { agent: 'codex', model: 'gpt-5.5' });
  expect(task).toMatchObject({ outcome: 'done', usage: { inputTokens: 200 } });
  expect(task.events.filter(({ type }) => type === 'agent.started')).toHaveLength(1);
});
