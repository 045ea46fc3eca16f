import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { removeOurFiles } from '../../../src/features/backup/files.js';
import { workbench } from './workbench.js';

const note = (word: string) => `echo ${word} >> order`;

describe('setup and hooks', () => {
  test('run in order in one sandbox, and after_create replaces setup.sh', async (context) => {
    const hooks = {
      after_create: `${note('create')}; sleep 600 & echo $! > /tmp/server`,
      before_run: `[[ -z $(cat) ]] && ${note('before')}`,
      after_run: `${note('after')}; exit 1`,
      before_remove: note('remove'),
    };
    const workflow = { hooks, format: ['exit 2', note('format')] };
    const bench = await workbench(context, { workflow, files: { '.propr/setup.sh': note('setup') } });
    const run = await bench.command(`kill -0 $(cat /tmp/server) && ${note('agent')}`);

    expect(run.ending).toEqual({ kind: 'finished' });
    expect(run.file('order')).toBe('create\nbefore\nagent\nformat\nafter\nremove\n');
    expect(run.recorded('format.failed')).toMatchObject([{ command: 'exit 2', exitCode: 2 }]);
    expect(run.recorded('hook.failed')).toMatchObject([{ command: 'hooks.after_run', exitCode: 1 }]);
  });

  test.for(['after_create', 'before_run'])('a failed %s ends the run before the agent', async (hook, context) => {
    const bench = await workbench(context, {
      workflow: { hooks: { [hook]: 'exit 4', before_remove: note('remove') } },
    });
    const run = await bench.command(note('agent'));

    expect(run.ending).toEqual({
      kind: 'failed',
      cause: 'setup',
      message: expect.stringContaining(`${hook} exited with code 4`),
    });
    expect(run.file('order')).toBe('remove\n');
    expect(run.recorded('agent.started')).toEqual([]);
  });

  test('a hook past its time limit fails, even if it then exits with 0', async (context) => {
    const hooks = { before_run: 'trap "exit 0" TERM; sleep 600 & wait', timeout_ms: 300 };
    const run = await (await workbench(context, { workflow: { hooks } })).command('true');
    expect(run.ending).toMatchObject({ cause: 'setup', message: expect.stringContaining('timed out after 300 ms') });
  });

  const failing = { '.propr/setup.sh': 'echo "no such package" >&2; exit 3' };

  test('a failed setup.sh is shown on the timeline and told to the agent', async (context) => {
    const run = await (await workbench(context, { files: failing })).command('cat > prompt');

    expect(run.ending).toEqual({ kind: 'finished' });
    expect(run.recorded('setup.failed')).toMatchObject([{ tolerated: true, exitCode: 3, output: 'no such package\n' }]);
    expect(run.file('prompt')).toMatch(/^Do the task\..*setup\.sh exited with code 3.*no such package/s);
  });

  test('PROPR_REPO_SETUP_STRICT=1 makes that failure end the run', async (context) => {
    const bench = await workbench(context, { files: failing, env: { PROPR_REPO_SETUP_STRICT: '1' } });
    expect((await bench.command('true')).ending).toMatchObject({ kind: 'failed', cause: 'setup' });
  });

  test('PROPR_REPO_SETUP=0 skips setup.sh', async (context) => {
    const bench = await workbench(context, { files: failing, env: { PROPR_REPO_SETUP: '0' } });
    expect((await bench.command('true')).events.map(({ type }) => type)).toEqual(['agent.started', 'agent.finished']);
  });

  const selfLocating = `set -eu\ncd "$(dirname "\${BASH_SOURCE[0]}")/.."\necho "$0 $PROPR_CACHE_DIR" > found\n`;
  const found = '/home/node/workspace/.propr/setup.sh /home/node/.cache/propr\n';

  test.for([
    ['a clean file', selfLocating],
    ['a file saved on Windows', `\ufeff${selfLocating.replaceAll('\n', '\r\n')}`],
  ])('setup.sh knows where it is, as %s', async ([, text], context) => {
    const run = await (await workbench(context, { files: { '.propr/setup.sh': text } })).command('true');
    expect(run.file('found')).toBe(found);
  });

  test("setup.sh is the base branch's, whatever the workspace holds", async (context) => {
    const task = await (await workbench(context, { files: { '.propr/setup.sh': selfLocating } })).prepare();
    writeFileSync(join(task.run.workspace.path, '.propr/setup.sh'), 'echo changed > found');
    expect((await task.agent()).file('found')).toBe(found);
  });
});

describe('checks', () => {
  test('all run after setup, with no provider access, and give the end of their output', async (context) => {
    const validation = ['seq 100000; exit 5', 'cat prepared', 'env | grep -c -i -e anthropic -e openai'];
    const env = { ANTHROPIC_API_KEY: 'dummy-provider-key' };
    const files = { '.propr/setup.sh': 'echo ready > prepared' };
    const { results } = await (await workbench(context, { workflow: { validation }, files, env })).checks();

    expect(results).toMatchObject([
      { command: validation[0], exitCode: 5, timedOut: false, output: expect.stringMatching(/99999\n100000\n$/) },
      { command: validation[1], exitCode: 0, timedOut: false, output: 'ready\n' },
      { command: validation[2], exitCode: 1, timedOut: false, output: '0\n' },
    ]);
    expect(results[0].output.length).toBeLessThan(20_000);
  });

  test('a failed setup is a failed check, and the others are not run', async (context) => {
    const workflow = { validation: ['true'], hooks: { after_create: 'echo broken; exit 9' } };
    const { results } = await (await workbench(context, { workflow })).checks();
    expect(results).toMatchObject([
      { command: 'hooks.after_create', exitCode: 9, output: 'broken\n' },
      { command: 'true', exitCode: null, timedOut: false },
    ]);
  });

  test('an abort gives no results', async (context) => {
    const task = await (await workbench(context, { workflow: { validation: ['echo begun; sleep 600'] } })).prepare();
    const checking = task.checks();
    await expect.poll(task.logText).toMatch(/^begun$/m);
    task.stop.abort(new Error('stopped'));
    await expect(checking).rejects.toThrow('stopped');
  });
});

describe('package caches', () => {
  const add = (word: string) => `echo ${word} >> "$PROPR_CACHE_DIR/seen"`;
  const show = 'cat "$PROPR_CACHE_DIR/seen"';

  test('keep only what setup wrote on the same unmodified base branch', async (context) => {
    const workflow = { hooks: { after_create: add('setup'), after_run: add('hook') }, validation: [add('check')] };
    const bench = await workbench(context, { workflow });
    await bench.command(add('agent'));
    await bench.command(add('agent'), { pristine: false });
    await bench.checks({ pristine: false });
    await bench.command('true', { task: { id: 't', correlationId: 't', baseBranch: 'unreviewed' } });
    expect((await bench.command(show)).summary).toBe('setup\nsetup');

    await bench.checks({ pristine: true });
    expect((await bench.command(show)).summary).toBe('setup\nsetup\nsetup\nsetup');
  });

  test("keep a link as a link, without the host's file behind it", async (context) => {
    const bench = await workbench(context, {
      workflow: { hooks: { after_create: 'ln -sfn "$TARGET" ~/.cache/link' } },
    });
    const target = join(bench.root, 'private');
    writeFileSync(target, 'only-for-the-host');
    await bench.repos.setSecret(bench.repository.id, { name: 'TARGET', value: target, forAgent: false });
    await bench.command('true');

    const [archive] = readdirSync(join(bench.dataDir, 'caches')).filter((name) => name.endsWith('.tar'));
    const packed = readFileSync(join(bench.dataDir, 'caches', archive), 'latin1');
    expect(packed).toContain('.cache/link');
    expect(packed).not.toContain('only-for-the-host');
  });

  test('are removed with their setups when unused for two weeks, and by a full reset', async (context) => {
    const workflow = { hooks: { after_create: `${add('setup')}; touch ignored` } };
    const bench = await workbench(context, { workflow, files: { '.gitignore': 'ignored' } });
    async function leftAfter(days: number) {
      vi.setSystemTime(Date.now() + days * 86_400_000);
      await bench.runs.sweep().finally(() => vi.useRealTimers());
      return readdirSync(join(bench.dataDir, 'caches'));
    }
    await bench.command('true');
    expect(await leftAfter(13)).toHaveLength(2);
    expect(await leftAfter(15)).toEqual([]);

    expect((await bench.command('true')).recorded('setup.kept')).toHaveLength(1);
    expect(await removeOurFiles(bench.dataDir, [])).toEqual([]);
  });

  test('start afresh past their size limit', async (context) => {
    const after_create = `${add('setup')}; head -c 700000 /dev/zero >> ~/.cache/big`;
    const bench = await workbench(context, {
      workflow: { hooks: { after_create } },
      env: { PROPR_CACHE_LIMIT_MB: '1' },
    });
    await bench.command('true');
    const over = await bench.command(show);

    expect(over.summary).toBe('setup\nsetup');
    expect(await over.logText()).toContain('PROPR_CACHE_LIMIT_MB');
    expect((await bench.command(show)).summary).toBe('setup');
  });
});
