import { expect, test } from 'vitest';
import { scriptedModel, workbench } from './workbench.js';

const SERVER = 'sleep 900';

test('Claude Code is given the grace period for its background jobs, and no longer', async (context) => {
  const inBackground = (command: string) => ({ run: command, input: { run_in_background: true } });
  const model = await scriptedModel(context, [inBackground(SERVER), inBackground('sleep 12; touch built')]);
  const bench = await workbench(context, { env: { ...model.env, AGENT_EXIT_GRACE_MS: '15000' } });
  const { ending, summary, file } = await bench.agent({ agent: { agent: 'claude' } });

  expect([ending, summary, file('built')]).toEqual([{ kind: 'finished' }, 'Done.', '']);
});

test.for(['codex', 'opencode'])('%s finishes with a server running', async (agent, context) => {
  const model = await scriptedModel(context, [{ run: agent === 'codex' ? SERVER : `${SERVER} > /dev/null 2>&1 &` }]);
  const bench = await workbench(context, { env: { ...model.env, AGENT_EXIT_GRACE_MS: '1000' } });
  expect((await bench.agent({ agent: { agent } })).ending).toEqual({ kind: 'finished' });
});

test('a script finishes with a server running that holds its output', async (context) => {
  const bench = await workbench(context, { env: { AGENT_EXIT_GRACE_MS: '1000' } });
  expect((await bench.command(`${SERVER} & echo Done.`)).ending).toEqual({ kind: 'finished' });
});
