import { z } from 'zod';
import { type Environment, type Logger, variable } from '../../platform/config/index.js';
import { type Dispatcher, tableDispatcher } from './dispatcher.js';

export const queueVariables = {
  REDIS_URL: variable.connection(
    'Redis, in which BullMQ dispatches the tasks. Without it, workers claim them from a table.',
    'a redis:// or rediss:// address',
    z.url({ protocol: /^rediss?$/ }),
  ),
  MACHINE_WAIT_MS: variable.milliseconds(
    'How long a task whose files are too large for the database waits for the machine that has them.',
    3_600_000,
  ),
};

export async function openDispatcher(parts: { environment: Environment; logger: Logger; leaseMs: number }) {
  const url = parts.environment.read(queueVariables).REDIS_URL;
  const dispatcher: Dispatcher = url ? await (await import('./bullmq.js')).connectBullMq(url, parts) : tableDispatcher;
  return dispatcher;
}
