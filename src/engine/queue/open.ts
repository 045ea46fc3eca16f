import { z } from 'zod';
import { type Environment, type Logger, variable } from '../../platform/config/index.js';
import { createInProcessQueue } from './in-process.js';
import type { Queue } from './types.js';

export const queueVariables = {
  REDIS_URL: variable.connection(
    'Redis, through which BullMQ wakes workers on other machines at once. Without it, they look every second.',
    'a redis:// or rediss:// address',
    z.url({ protocol: /^rediss?$/ }),
  ),
};

export async function openQueue({ environment, logger }: { environment: Environment; logger: Logger }): Promise<Queue> {
  const url = environment.read(queueVariables).REDIS_URL;
  return url ? (await import('./bullmq.js')).createBullQueue(url, logger) : createInProcessQueue();
}
