import { expect, type TestContext, test } from 'vitest';
import type { Script } from '../../support/model-server.js';
import { scriptedModel, workbench } from './workbench.js';

const ask = (model = 'priced') =>
  `curl -fsS -o /dev/null "$OPENAI_BASE_URL/chat/completions" -H "authorization: Bearer $OPENAI_API_KEY" \
   -H 'content-type: application/json' -d '{"model":"${model}","stream":true,"messages":[]}'`;

/** An agent that calls the model through the gateway, for a dollar an answer. */
async function paying(context: TestContext, command: string, script: Script = [], workflow?: object) {
  const model = await scriptedModel(context, script);
  const env = { MODEL_PRICES: JSON.stringify({ priced: { input: 5000, output: 25_000 } }) };
  const bench = await workbench(context, { env, workflow });
  await bench.accounts.add({
    alias: 'payer',
    type: 'command',
    command,
    providerUrl: model.url,
    providerKey: model.key,
  });
  return { model, run: (options = {}) => bench.agent({ agent: { agent: 'payer' }, ...options }) };
}

test('the request after the cap is refused, and ends the run however the agent takes it', async (context) => {
  const { model, run } = await paying(context, `while ${ask()}; do :; done; exit 0`);
  const { ending, charges, recorded } = await run({ capUsd: 2.5 });

  expect(ending).toEqual({ kind: 'interrupted', reason: 'cost_cap_exceeded', message: 'The cap is reached.' });
  expect(charges).toEqual(Array(3).fill({ inputTokens: 100, outputTokens: 20, costUsd: 1, estimated: false }));
  expect(model.requests).toHaveLength(3);
  expect(recorded('budget.exceeded')).toHaveLength(1);
});

test('a run whose last answer passed the cap has finished', async (context) => {
  const { ending, recorded } = await (await paying(context, `${ask()}; sleep 0.3`)).run({ capUsd: 0.5 });
  expect([ending, recorded('budget.exceeded')]).toEqual([{ kind: 'finished' }, []]);
});

test('with nothing left to spend, nothing starts', async (context) => {
  const { ending, events } = await (await paying(context, ask())).run({ capUsd: 0 });
  expect(ending).toMatchObject({ reason: 'cost_cap_exceeded' });
  expect(events).toMatchObject([{ type: 'budget.exceeded' }]);
});

test("an unknown price is a cautious one, said once; only a model of the agent's own server is free", async (context) => {
  const { run } = await paying(context, `${ask('claude-next')}; ${ask('claude-next')}; ${ask('home-made')}`);
  const { charges, recorded } = await run();

  const cautious = { costUsd: 0.003, estimated: true };
  expect(charges).toMatchObject([cautious, cautious, { costUsd: 0, estimated: false }]);
  expect(recorded('budget.estimated')).toMatchObject([{ model: 'claude-next' }]);
});

test('requests that are sent at once pass the cap by one at most', async (context) => {
  const { model, run } = await paying(context, `for n in $(seq 12); do ${ask()} & done; wait`);
  expect((await run({ capUsd: 2.5 })).ending).toMatchObject({ reason: 'cost_cap_exceeded' });
  expect(model.requests).toHaveLength(3);
});

test('far from the cap, requests do not wait for each other', async (context) => {
  const waiting = [];
  const together = () =>
    new Promise((resolve) => waiting.push(resolve) === 3 && waiting.map((answer) => answer({ say: 'ok' })));
  const { run } = await paying(context, `for n in 1 2 3; do ${ask('gpt-6.1-sol')} & done; wait`, together);
  expect((await run({ capUsd: 20 })).charges).toHaveLength(3);
});

test("a key among the agent's variables stays in the gateway, and is capped", async (context) => {
  const model = await scriptedModel(context, []);
  const bench = await workbench(context, { workflow: { hooks: { before_run: 'env > setup' } } });
  const envVars = { OPENAI_API_KEY: model.key, OPENAI_BASE_URL: `${model.url}/v1` };
  await bench.accounts.add({
    alias: 'own',
    type: 'command',
    command: `env > seen; while ${ask('gpt-5.5')}; do :; done`,
    envVars,
  });
  const { ending, file } = await bench.agent({ agent: { agent: 'own' }, capUsd: 0.002 });

  expect(ending).toMatchObject({ reason: 'cost_cap_exceeded' });
  expect(model.requests.map(({ key }) => key)).toEqual([model.key, model.key]);
  expect(file('seen')).toContain('OPENAI_API_KEY=pullwright-run-');
  expect(file('seen') + file('setup')).not.toContain(model.key);
});

test('an account without credit fails the run, and is not waited for', async (context) => {
  const empty = [
    { status: 429, message: 'You exceeded your current quota, please check your plan and billing details.' },
  ];
  const { ending } = await (await paying(context, ask(), empty)).run();
  expect(ending).toMatchObject({ kind: 'failed', cause: 'credit', message: expect.stringContaining('add credit') });
});

test('spend that cannot be recorded stops the run', async (context) => {
  const { model, run } = await paying(context, `while :; do ${ask()}; done`);
  const budget = {
    reserve: async () => true,
    exhausted: async () => null,
    charge: () => Promise.reject(new Error('no database')),
  };

  await expect(run({ budget })).rejects.toThrow('no database');
  expect(model.requests).toHaveLength(1);
});

test('a process that the agent left behind gets no more answers', async (context) => {
  const left = `(until [ -e go ]; do sleep 0.05; done; ${ask()}; echo $? > asked) >/dev/null 2>&1 &`;
  const hooks = { after_run: 'touch go; until [ -s asked ]; do sleep 0.05; done' };
  const { model, run } = await paying(context, left, [], { hooks });
  const { ending, file } = await run();

  expect([ending, file('asked'), model.requests]).toEqual([{ kind: 'finished' }, '22\n', []]);
});

test('an agent that hangs on a usage limit is stopped, with the reset time that the gateway saw', async (context) => {
  const before = Date.now();
  const limited = [{ status: 429, headers: { 'retry-after': '7200' } }];
  const { ending } = await (await paying(context, `${ask()}; sleep 600`, limited)).run();

  expect(ending).toMatchObject({ kind: 'usage_limit', resetsAt: expect.toSatisfy((at) => at >= before + 7_200_000) });
});
