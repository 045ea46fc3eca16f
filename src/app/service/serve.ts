import { keepHouse, recoveryTopic, startWorker } from '../../engine/pipeline/index.js';
import { OFFER_INTERVAL_MS } from '../../engine/queue/index.js';
import type { Topic } from '../../engine/scheduler/index.js';
import { announcePresence } from '../../features/backup/index.js';
import { periodically } from '../../platform/async/index.js';
import { type Environment, publicUrlOf } from '../../platform/config/index.js';
import { createApi, listen } from '../api/index.js';
import { diagnoseInstance } from './diagnose.js';
import { type Instance, openInstance } from './instance.js';
import type { RunningService, ServiceOptions } from './types.js';
import { workerVariables } from './variables.js';

const CONNECTIONS_INTERVAL_MS = 2000;
const HOUSEKEEPING_INTERVAL_MS = 10 * 60_000;

interface Started {
  stop(): Promise<void>;
}

export async function startService(environment: Environment, options: ServiceOptions): Promise<RunningService> {
  const { role } = options;
  const instance = await openInstance(environment, { moveRoot: true });
  const front = await (role === 'serve' ? openFront(instance, options) : Promise.resolve(null)).catch(async (error) => {
    await instance.close();
    throw error;
  });
  const presence = announcePresence(instance);
  const background = [
    periodically('Following the forge connections', CONNECTIONS_INTERVAL_MS, instance.logger, async () => {
      await instance.connections.refresh();
    }),
    ...(role === 'indexing-worker' ? [] : startWorking(instance)),
    instance.scheduler.start(topicsOf(instance, role)),
  ];
  instance.logger.info({ role, url: front?.url }, 'Started');

  return {
    url: front?.url ?? null,
    ownerLink: front?.ownerLink ?? null,
    async stop() {
      await Promise.all([front?.stop(), ...background.map((part) => part.stop())]);
      await presence.stop();
      await instance.close();
    },
  };
}

function topicsOf(instance: Instance, role: ServiceOptions['role']): Topic[] {
  const { common, front, index } = instance.topics;
  if (role === 'indexing-worker') return index;
  const working = [...common, recoveryTopic(instance, instance.environment.read(workerVariables))];
  return role === 'worker' ? working : [...working, ...front, ...index];
}

/** Besides its tasks, a worker looks after its own machine. That is nothing for the scheduler, which picks any process. */
function startWorking(instance: Instance): Started[] {
  const { environment, logger, offers, extensions, goals } = instance;
  extensions.start();
  return [
    startWorker(instance, environment.read(workerVariables).WORKER_CONCURRENCY),
    ...(offers ? [periodically('Offering agents', OFFER_INTERVAL_MS, logger, () => offers.publish())] : []),
    periodically('Housekeeping', HOUSEKEEPING_INTERVAL_MS, logger, () => keepHouse(instance, [goals.sessions])),
    extensions,
  ];
}

/** The side that takes requests. */
async function openFront(instance: Instance, options: ServiceOptions): Promise<RunningService> {
  const stopping = new AbortController();
  const api = createApi({ ...instance, stopping: stopping.signal, diagnose: () => diagnoseInstance(instance) });
  const listener = await listen(api, options);

  return {
    url: listener.url,
    ownerLink: await instance.access.links.firstLink(publicUrlOf(instance.environment) ?? listener.url),
    async stop() {
      stopping.abort();
      await Promise.all([listener.close(), instance.loginSessions.stop()]);
    },
  };
}
