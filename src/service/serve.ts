import { createApi, listen } from '../api/index.js';
import type { Environment } from '../config/index.js';
import { createIntake } from '../intake/index.js';
import { keepHouse, periodically, reconcile, startWorker } from '../pipeline/index.js';
import { diagnoseInstance } from './diagnose.js';
import { type Instance, openInstance } from './instance.js';
import type { RunningService, ServiceOptions } from './types.js';
import { workerVariables } from './variables.js';

const HOUSEKEEPING_INTERVAL_MS = 10 * 60_000;

export async function startService(environment: Environment, options: ServiceOptions): Promise<RunningService> {
  const instance = await openInstance(environment);
  const front = await (options.role === 'serve' ? openFront(instance, options) : Promise.resolve(null)).catch(
    async (error) => {
      await instance.close();
      throw error;
    },
  );
  const { logger, outbox, queue } = instance;
  const config = environment.read(workerVariables);
  outbox.start();
  const background = [
    startWorker(instance, queue, config.WORKER_CONCURRENCY),
    periodically('Reconciling', config.TASK_STATE_RECONCILIATION_INTERVAL_MS, logger, () =>
      reconcile(instance, config),
    ),
    periodically('Housekeeping', HOUSEKEEPING_INTERVAL_MS, logger, () => keepHouse(instance)),
  ];
  logger.info({ role: options.role, url: front?.url }, 'Started');

  return {
    url: front?.url ?? null,
    async stop() {
      await Promise.all([front?.stop(), ...background.map((part) => part.stop())]);
      await outbox.stop();
      await instance.close();
    },
  };
}

/** The side that takes requests: HTTP, webhooks and polling. */
async function openFront(instance: Instance, options: ServiceOptions): Promise<RunningService> {
  const intake = createIntake(instance);
  const api = createApi({ ...instance, intake, diagnose: () => diagnoseInstance(instance) });
  const listener = await listen(api, options);
  intake.start();
  return {
    url: listener.url,
    async stop() {
      await Promise.all([listener.close(), intake.stop()]);
    },
  };
}
