import { mkdirSync, readdirSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { ATTACHMENTS_DIR } from '../../../src/engine/runs/index.js';
import { workbench } from './workbench.js';

describe('a run', () => {
  test('gives the agent its prompt, attachments and variables, and reports what it did', async (context) => {
    const bench = await workbench(context);
    const prompt = 'é'.repeat(200_000);
    const run = await bench.command(
      `cat > prompt; cat ${ATTACHMENTS_DIR}/note.txt > note; touch ${ATTACHMENTS_DIR}/more 2>/dev/null || echo read-only
       echo "$PROPR_WORKSPACE $PROPR_AGENT_TYPE $(git log --format=%s)"; echo careful >&2`,
      { prompt, attachments: [{ name: '../note.txt', content: Buffer.from('attached') }] },
    );

    expect(run.ending).toEqual({ kind: 'finished' });
    expect(run.summary).toBe('read-only\n/home/node/workspace command First commit');
    expect(run.file('prompt')).toBe(prompt);
    expect(run.file('note')).toBe('attached');
    expect(await run.entries()).toContainEqual(expect.objectContaining({ kind: 'stderr', text: 'careful' }));
    expect(run.events).toMatchObject([
      { type: 'agent.started', agent: 'command' },
      { type: 'agent.finished', exitCode: 0, sessionId: null, durationMs: expect.any(Number) },
    ]);
    expect(readdirSync(join(bench.dataDir, 'homes'))).toEqual([]);
  });

  test.for([
    ['exits with an error', 'echo "no compiler" >&2; exit 7', /7.*no compiler/],
    ['is killed', 'echo All done.; kill -9 $$', /SIGKILL/],
  ] as const)('fails when the agent %s', async ([, command, message], context) => {
    const run = await (await workbench(context)).command(command);
    expect(run.ending).toEqual({ kind: 'failed', cause: 'agent', message: expect.stringMatching(message) });
  });

  test('ends on an abort, without its hooks, although the agent ignores TERM', async (context) => {
    const bench = await workbench(context, { workflow: { hooks: { after_run: 'touch hooked' } } });
    const task = await bench.prepare({ agent: { agent: 'command', command: 'trap "" TERM; echo working; sleep 600' } });
    const running = task.agent();
    await expect.poll(task.logText).toBe('working');
    task.stop.abort();

    expect(await running).toMatchObject({ ending: { kind: 'aborted' }, summary: 'working' });
    expect(task.file('hooked')).toBeNull();
    expect(readdirSync(join(bench.dataDir, 'homes'))).toEqual([]);
  });

  test('starts no agent after an abort during setup', async (context) => {
    const bench = await workbench(context, { files: { '.propr/setup.sh': 'echo installing; sleep 600' } });
    const task = await bench.prepare();
    const running = task.agent();
    await expect.poll(task.logText).toContain('installing');
    task.stop.abort();

    expect((await running).ending).toEqual({ kind: 'aborted' });
    expect(task.events).toEqual([]);
  });

  test("sweeps a dead worker's home, and not a live run's", async (context) => {
    const bench = await workbench(context);
    const command = 'echo kept > ~/mine; echo waiting; until [ -e go ]; do sleep 0.05; done; cat ~/mine';
    const task = await bench.prepare({ agent: { agent: 'command', command } });
    const running = task.agent();
    await expect.poll(task.logText).toBe('waiting');
    const dead = join(bench.dataDir, 'homes', 'dead');
    mkdirSync(join(dead, 'home'), { recursive: true });
    utimesSync(dead, new Date(0), new Date(0));
    await bench.runs.sweep();
    mkdirSync(join(task.run.workspace.path, 'go'));

    expect((await running).summary).toBe('waiting\nkept');
    expect(readdirSync(join(bench.dataDir, 'homes'))).toEqual([]);
  });
});

describe('supervision', () => {
  test('stops an agent at its deadline, though it keeps printing and then exits with 0', async (context) => {
    const workflow = { format: ['touch formatted'], hooks: { after_run: 'touch hooked' } };
    const bench = await workbench(context, { workflow, env: { COMMAND_TIMEOUT_MS: '300' } });
    const run = await bench.command('trap "exit 0" TERM; while :; do echo busy; sleep 0.05; done');

    expect(run.ending).toMatchObject({ kind: 'interrupted', reason: 'timed_out' });
    expect([run.file('formatted'), run.file('hooked')]).toEqual([null, '']);
    expect(run.recorded('watchdog.tripped')).toEqual([]);
  });

  test('reads the thresholds at the start of each run, and records a trip', async (context) => {
    const bench = await workbench(context, { env: { AGENT_STALL_TIMEOUT_MS: '0' } });
    expect((await bench.command('sleep 0.4')).ending.kind).toBe('finished');

    await bench.settings.update('agent_stall_timeout_ms', 200);
    const run = await bench.command('trap "" TERM; sleep 600');
    expect(run.ending).toMatchObject({ kind: 'interrupted', reason: 'stalled' });
    expect(run.recorded('watchdog.tripped')).toMatchObject([
      { reason: 'stalled', rule: 'inactivity', threshold: 200, secondsSilent: expect.any(Number) },
    ]);
  });

  test.for([
    ['blank lines', 'yes " "'],
    ['spaces without a line end', 'while :; do printf " "; sleep 0.01; done'],
  ])('stops an agent that prints only %s, and keeps its last words', async ([, flood], context) => {
    const run = await (await workbench(context)).command(`echo Half done.; ${flood}`, { logBytes: 100_000 });

    expect(run.ending).toMatchObject({ kind: 'interrupted', reason: 'degenerate_output' });
    expect(run.recorded('watchdog.tripped')).toMatchObject([{ rule: 'degenerate_output', threshold: 50, count: 50 }]);
    expect(run.summary).toBe('Half done.');
  });
});
