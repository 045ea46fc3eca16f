import { Queue as BullQueue } from 'bullmq';
import { Redis } from 'ioredis';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { openQueue } from '../../../src/engine/queue/index.js';
import { Environment } from '../../../src/platform/config/index.js';
import { needsRedis, startRedis } from '../../support/redis.js';
import { silentLogger } from '../../support/store.js';
import { tempDir } from '../../support/temp.js';

const task = { id: 'one', jobType: 'processGoal' };

async function redis(context, port?: number) {
  needsRedis(context);
  const server = await startRedis(port);
  onTestFinished(() => server.stop());
  return server;
}

async function open(REDIS_URL?: string) {
  const environment = new Environment({ PROPR_DATA_DIR: tempDir(), REDIS_URL });
  const queue = await openQueue({ environment, logger: silentLogger });
  onTestFinished(() => queue.close());
  return queue;
}

function listenTo(queue) {
  const woken = vi.fn();
  queue.listen(woken);
  return () => woken.mock.calls.length;
}

describe.each([
  ['in process', async () => undefined],
  ['BullMQ', async (context) => (await redis(context)).url],
])('%s', (_name, address) => {
  test('each task wakes the worker, but never inside the call', async (context) => {
    const queue = await open(await address(context));
    const wakes = listenTo(queue);
    queue.wake(task);
    queue.wake(task);
    expect(wakes()).toBe(0);
    await expect.poll(wakes).toBe(2);
  });

  test('a worker that has room again is woken again, and a full one can be closed', async (context) => {
    const queue = await open(await address(context));
    const wakes = listenTo(queue);
    queue.setRoom(false);
    queue.setRoom(true);
    queue.wake(task);
    await expect.poll(wakes).toBe(1);
    queue.setRoom(false);
    queue.wake(task);
    await queue.close();
    expect(wakes()).toBe(1);
  });
});

test('a job has the name of its type and only the id, and a full worker leaves jobs to the others', async (context) => {
  const { url } = await redis(context);
  const [front, full, free] = [await open(url), await open(url), await open(url)];
  const connection = new Redis(url);
  const jobs = new BullQueue('pullwright', { connection });
  for (let count = 0; count < 5; count++) front.wake(task);
  await expect.poll(() => jobs.getWaitingCount()).toBe(5);
  expect((await jobs.getWaiting())[0]).toMatchObject({ name: 'processGoal', data: { taskId: 'one' } });

  full.setRoom(false);
  const wakesOfFull = listenTo(full);
  await expect.poll(() => jobs.getActiveCount()).toBe(1);
  await expect.poll(listenTo(free)).toBe(4);
  expect(wakesOfFull()).toBe(0);
  await jobs.close();
  connection.disconnect();
});

test('signals work again after Redis was lost, and a queue closes while it is away', async (context) => {
  const first = await redis(context);
  const [queue, closing] = [await open(first.url), await open(first.url)];
  const wakes = listenTo(queue);
  queue.wake(task);
  await expect.poll(wakes).toBe(1);
  listenTo(closing);
  await first.stop();
  closing.wake(task);
  await closing.close();

  await redis(context, first.port);
  await expect
    .poll(() => {
      queue.wake(task);
      return wakes();
    })
    .toBeGreaterThan(1);
});
