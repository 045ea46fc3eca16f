import { mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { openInstance } from '../../src/app/service/instance.js';
import { isTerminal, type TaskDetail } from '../../src/contract/index.js';
import { startWorker } from '../../src/engine/pipeline/index.js';
import { submit } from '../../src/features/issues/index.js';
import { Environment } from '../../src/platform/config/index.js';
import { flush } from './scheduled.js';
import { testDatabaseUrl } from './store.js';
import { tempDir } from './temp.js';

const WAIT = { timeout: 90_000, interval: 75 };

/** Every real part in the test's own process, with a worker and without HTTP. Quicker than starting the service. */
export async function testInstance(env: Record<string, string> = {}, { concurrency = 8, ...options } = {}) {
  const dir = tempDir();
  mkdirSync(join(dir, 'home'));
  const environment = new Environment({
    PATH: `${dirname(process.execPath)}:/usr/bin:/bin`,
    HOME: join(dir, 'home'),
    PROPR_DATA_DIR: join(dir, 'data'),
    LOG_LEVEL: 'error',
    PROPR_TOOLCHAIN_SOURCES: 'none',
    DATABASE_URL: env.PROPR_DATA_DIR ? undefined : await testDatabaseUrl(),
    ...env,
  });
  const instance = await openInstance(environment, options);
  let worker = startWorker(instance, concurrency);
  const runners = [];
  onTestFinished(async () => {
    await Promise.all([worker, ...runners].map((part) => part.stop()));
    await instance.close();
  });

  const until = (id: string, reached = (task: TaskDetail) => isTerminal(task.state)) =>
    vi.waitFor(async () => {
      const task = await instance.tasks.detail(id);
      if (!reached(task)) throw new Error(`Still waiting for ${JSON.stringify(task, null, 2)}`);
      return task;
    }, WAIT);

  /** With a `command`, that shell line is the agent. Gives the task's id. */
  async function start(source: string, { command = '', instruction = 'Do the work', overrides = {}, ...choices } = {}) {
    const repository = await instance.repos.add(source, { watched: true });
    const submission = {
      repository,
      instruction,
      overrides: { ...overrides, agentCommand: command || undefined },
      ...choices,
    };
    return (await submit(instance, submission)).task.id;
  }

  const log = async (id: string) => (await instance.logs.read(id)).entries.map((entry) => entry.text).join('\n');

  return {
    ...instance,
    start,
    until,
    log,
    run: async (source: string, options: Parameters<typeof start>[1]) => until(await start(source, options)),
    retry: async (id: string, options = {}) => until((await instance.tasks.retry(id, options)).id),
    untilLogged: (id: string, text: string) => vi.waitUntil(async () => (await log(id)).includes(text), WAIT),
    flush: () => flush(instance),
    /** From now on, scheduled jobs run by themselves. */
    startScheduler: (topics = instance.topics.common) => void runners.push(instance.scheduler.start(topics)),
    stopWorker: () => worker.stop(),
    startWorker() {
      worker = startWorker(instance, concurrency);
    },
  };
}

export const eventsOf = (task: TaskDetail, type: string) =>
  task.events.filter((event) => event.type === type).map((event) => event.data);
