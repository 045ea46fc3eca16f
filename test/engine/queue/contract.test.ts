import { Queue as BullQueue } from 'bullmq';
import { Redis } from 'ioredis';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { connectBullMq } from '../../../src/engine/queue/bullmq.js';
import { needsRedis, startRedis } from '../../support/redis.js';
import { silentLogger } from '../../support/store.js';
import { openDb, world } from '../tasks/world.js';

const DONE = { state: 'completed', message: '' };
const FOR_CAPACITY = { state: 'queued', reason: 'capacity', until: 0, message: '' };

async function redis(context, port?: number) {
  needsRedis(context);
  const server = await startRedis(port);
  onTestFinished(() => server.stop());
  return server;
}

async function open(url?: string, db?) {
  db ??= await openDb();
  if (!url) return world(db);
  const dispatcher = await connectBullMq(url, { logger: silentLogger, leaseMs: 60_000 });
  onTestFinished(() => dispatcher.close());
  return world(db, dispatcher);
}

/** Claims and ends all that can be claimed, and gives those tasks. */
async function drain(worker) {
  const claimed = [];
  for (let lease = await worker.next(); lease; lease = await worker.next()) {
    claimed.push(lease.task);
    await lease.end(DONE);
  }
  return claimed;
}
const ids = (tasks) => tasks.map(({ id }) => id);

describe.each([
  ['the table', async () => undefined],
  ['BullMQ', async (context) => (await redis(context)).url],
])('with %s', (_name, address) => {
  const setUp = async (context) => open(await address(context));

  test('a new task wakes the worker', async (context) => {
    const { queue, create } = await setUp(context);
    const woken = vi.fn();
    queue.listen(woken);
    await create();
    await expect.poll(() => woken).toHaveBeenCalled();
  });

  test('repositories take turns, even with one task at a time', async (context) => {
    const { create, newWorker } = await setUp(context);
    for (const repository of 'aaaabbc') await create(repository);
    expect((await drain(newWorker())).map((task) => task.repository).join('')).toBe('abcabaa');
  });

  test('three processes claim each task once', async (context) => {
    const url = await address(context);
    const first = await open(url);
    const workers = [first, await open(url, first.db), await open(url, first.db)].map((each) => each.newWorker());
    const made = [];
    for (let count = 0; count < 30; count++) made.push(await first.create('abc'[count % 3]));
    const claimed = [...(await Promise.all(workers.map(drain))).flat(), ...(await drain(workers[0]))];
    expect(ids(claimed).sort()).toEqual(ids(made).sort());
  });

  test('a wait ends at its time or on its signal, and on no other', async (context) => {
    const { tasks, create, newWorker } = await setUp(context);
    const [worker, timed, signalled] = [newWorker(), await create(), await create()];
    const [first, second] = [await worker.next(), await worker.next()];
    await second.park({ state: 'waiting', reason: 'connection', signal: 'token', message: '' });
    await first.park({ state: 'waiting', reason: 'usage_limit', until: Date.now() + 3_600_000, message: '' });
    await tasks.signal('disk');
    expect(await worker.next()).toBeNull();

    await tasks.signal('token');
    expect(ids(await drain(worker))).toEqual([signalled.id]);
    vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 3_600_000 });
    onTestFinished(() => void vi.useRealTimers());
    expect(ids(await drain(worker))).toEqual([timed.id]);
  });

  test("a hundred tasks that wait for one login hide no other agent's, and go on one at a time", async (context) => {
    const { create, newWorker } = await setUp(context);
    for (let count = 0; count < 101; count++) await create();
    const worker = newWorker();
    const holder = await worker.next();
    expect(await holder.takeCapacity(null, 'login')).toBe(true);
    for (let lease = await worker.next(); lease; lease = await worker.next()) {
      expect(await lease.takeCapacity(null, 'login')).toBe(false);
      await lease.park(FOR_CAPACITY);
    }
    const other = await create('a', { agent: 'other' });
    expect(ids(await drain(worker))).toEqual([other.id]);

    await holder.releaseCapacity();
    expect([(await worker.next())?.task.agent, await worker.next()]).toEqual(['x', null]);
  });

  test("a follow-up's replacement runs before the next follow-up", async (context) => {
    const { tasks, create, newWorker, replacements } = await setUp(context);
    const [first, second] = [await create('a', { serialKey: 'pull' }), await create('a', { serialKey: 'pull' })];
    const worker = newWorker();
    const lease = await worker.next();
    expect(await worker.next()).toBeNull();
    await lease.end({ state: 'failed', message: '', replacement: 'provider_error' });
    expect(await worker.next()).toBeNull();

    await replacements.decide(first.id, { infra_lost: 1, provider_error: 1 }, null);
    const { replacedByTaskId } = await tasks.get(first.id);
    await tasks.wake(replacedByTaskId);
    expect(ids(await drain(worker))).toEqual([replacedByTaskId, second.id]);
  });

  test('a worker leaves a job type that it does not know', async (context) => {
    const { create, newWorker } = await setUp(context);
    const [newer, known] = [await create('a', { jobType: 'processGoal' }), await create()];
    expect(ids(await drain(newWorker({ jobTypes: ['processGitHubIssue'] })))).toEqual([known.id]);
    expect(ids(await drain(newWorker()))).toEqual([newer.id]);
  });

  test('a task waits for the machine that has its files, but not for ever', async (context) => {
    const { create, newWorker } = await setUp(context);
    const { id } = await create();
    const [here, elsewhere] = [newWorker(), newWorker({ machineId: 'elsewhere' })];
    const waitFor = (until) => ({
      state: 'queued',
      reason: 'machine',
      until: 0,
      message: '',
      machine: { id: 'here', until },
    });
    await (await here.next()).park(waitFor(Date.now() + 3_600_000));
    expect(await elsewhere.next()).toBeNull();
    await (await here.next()).park(waitFor(Date.now()));
    expect(ids(await drain(elsewhere))).toEqual([id]);
  });

  test('a cancelled task is not claimed', async (context) => {
    const { tasks, create, newWorker } = await setUp(context);
    const [cancelled, kept] = [await create(), await create()];
    await tasks.cancel(cancelled.id, 'cancelled_by_user');
    expect(ids(await drain(newWorker()))).toEqual([kept.id]);
  });
});

function inspect(url: string) {
  const connection = new Redis(url).on('error', () => {});
  const jobs = new BullQueue('pullwright', { connection }).on('error', () => {});
  onTestFinished(async () => {
    await jobs.close();
    connection.disconnect();
  });
  const states = async () => ({
    waiting: ids(await jobs.getWaiting()),
    delayed: ids(await jobs.getDelayed()),
    active: ids(await jobs.getActive()),
  });
  return { jobs, states };
}

test("BullMQ's waiting, delayed and active jobs are the tasks that are so", async (context) => {
  const { url } = await redis(context);
  const [{ create, newWorker }, { jobs, states }] = [await open(url), inspect(url)];
  const [running, parked, queued] = [await create(), await create(), await create()];
  const worker = newWorker();
  const lease = await worker.next();
  await (await worker.next()).park({ state: 'waiting', reason: 'disk', until: Date.now() + 3_600_000, message: '' });
  await expect.poll(states).toEqual({ waiting: [queued.id], delayed: [parked.id], active: [running.id] });
  expect(await jobs.getJob(queued.id)).toMatchObject({ name: 'processGitHubIssue', data: { taskId: queued.id } });

  await lease.end(DONE);
  await drain(worker);
  await expect.poll(states).toEqual({ waiting: [], delayed: [parked.id], active: [] });
});

test('tasks run while Redis is away, and their jobs come back with it', async (context) => {
  const first = await redis(context);
  const { queue, create, newWorker } = await open(first.url);
  const worker = newWorker();
  const before = await create();
  await first.stop();
  const during = await create();
  const lease = await worker.next();
  expect(lease.task.id).toBe(before.id);

  const { states } = inspect((await redis(context, first.port)).url);
  await expect
    .poll(async () => {
      await worker.renew([lease]);
      await queue.repair();
      return states();
    })
    .toEqual({ waiting: [during.id], delayed: [], active: [before.id] });
  await lease.end(DONE);
  expect(ids(await drain(worker))).toEqual([during.id]);
});

test('a process that starts while Redis is away uses it once it is there', async (context) => {
  const first = await redis(context);
  await first.stop();
  const { queue, create } = await open(first.url);
  const task = await create();
  // Longer than a command may wait.
  await new Promise((resolve) => setTimeout(resolve, 2500));
  const { states } = inspect((await redis(context, first.port)).url);
  await expect.poll(() => queue.repair().then(states)).toMatchObject({ waiting: [task.id] });
});
