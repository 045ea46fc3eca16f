import { describe, expect, onTestFinished, test } from 'vitest';
import { PullwrightError } from '../../../src/contract/index.js';
import { createInbox } from '../../../src/domain/inbox/index.js';
import { Scheduler } from '../../../src/engine/scheduler/index.js';
import { createRedactor } from '../../../src/platform/secrets/index.js';
import { bothDatabases } from '../../support/databases.js';
import { silentLogger as logger } from '../../support/store.js';
import { openDb } from '../tasks/world.js';

const LATER = () => Date.now() + 3_600_000;

describe.each(bothDatabases())('on %s', (_name, address) => {
  async function setUp(context, run, more = {}) {
    const db = await openDb(await address(context));
    const inbox = createInbox({ db, redactor: createRedactor() });
    const [scheduler, other] = [0, 1].map(() => new Scheduler({ db, inbox, logger, leaseMs: 60_000 }));
    const runs = [];
    const topics = [{ name: 'topic', run: async (key, job) => runs.push(key) && run(key, job), ...more }];
    const schedule = (key, at?) => scheduler.schedule(db, 'topic', key, at);
    return { db, inbox, scheduler, other, topics, runs, schedule, runDue: () => scheduler.runDue(topics) };
  }

  test('two processes run each due job once, and none early', async (context) => {
    const { scheduler, other, topics, runs, schedule } = await setUp(context, () => null);
    for (const key of 'abca') await schedule(key);
    await schedule('later', LATER());
    await Promise.all([scheduler.runDue(topics), other.runDue(topics)]);
    expect(runs.sort()).toEqual(['a', 'b', 'c']);
    expect([await scheduler.stateOf('topic', 'a'), await scheduler.stateOf('topic', 'later')]).toEqual([null, 'later']);
  });

  test('a job that is asked for while it runs is run again', async (context) => {
    const { runs, schedule, runDue } = await setUp(context, async (key) => {
      if (runs.length === 1) await schedule(key);
      return null;
    });
    await schedule('a');
    for (let round = 0; round < 3; round++) await runDue();
    expect(runs).toEqual(['a', 'a']);
  });

  test('a signal ends the wait of the jobs that wait for it', async (context) => {
    const { db, scheduler, runs, schedule, runDue } = await setUp(context, (key) => ({ signal: key, at: LATER() }));
    await schedule('a');
    await schedule('b');
    await runDue();
    await scheduler.signal(db, 'b');
    await runDue();
    expect(runs.slice(2)).toEqual(['b']);
  });

  test('a failing job backs off, tells a person once, and is dropped at its limit', async (context) => {
    const notice = async () => ({ key: 'failing', severity: 'error', title: 'It keeps failing', body: '' });
    const fail = () => Promise.reject(new PullwrightError('forge_unavailable', 'Down.'));
    const { db, inbox, runs, schedule, runDue } = await setUp(context, fail, {
      notice,
      maxFailures: 7,
      backoff: { firstMs: 3_600_000, maxMs: 3_600_000 },
    });
    await schedule('a');
    await runDue();
    await runDue();
    expect(runs).toHaveLength(1);
    for (let round = 0; round < 10; round++) {
      await db.updateTable('scheduled_jobs').set({ due_at: 0 }).execute();
      await runDue();
    }
    expect([runs.length, (await inbox.list({ limit: 5 })).length]).toEqual([7, 1]);
  });

  test('a job that a stop cuts short stays due for the next process', async (context) => {
    const untilStopped = (_key, { signal }) =>
      new Promise((resolve) => signal.addEventListener('abort', () => resolve(null)));
    const { scheduler, topics, runs, schedule } = await setUp(context, untilStopped);
    const runner = scheduler.start(topics);
    onTestFinished(() => runner.stop());
    await schedule('a');
    await expect.poll(() => runs).toEqual(['a']);
    await runner.stop();
    expect(await scheduler.stateOf('topic', 'a')).toBe('due');
  });
});
