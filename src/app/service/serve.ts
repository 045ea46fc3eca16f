import { keepHouse, reconcile, startWorker } from '../../engine/pipeline/index.js';
import { OFFER_INTERVAL_MS } from '../../engine/tasks/index.js';
import { announcePresence } from '../../features/backup/index.js';
import { mergeWhatIsReady } from '../../features/pull-requests/index.js';
import { judgeRaces } from '../../features/races/index.js';
import { periodically } from '../../platform/async/index.js';
import { type Environment, publicUrlOf } from '../../platform/config/index.js';
import { createApi, listen } from '../api/index.js';
import { diagnoseInstance } from './diagnose.js';
import { type Instance, openInstance } from './instance.js';
import { createIntake } from './intake.js';
import type { RunningService, ServiceOptions } from './types.js';
import { workerVariables } from './variables.js';

const AGENDA_INTERVAL_MS = 1000;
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
  instance.outbox.start();
  const background = [
    periodically('Following the forge connections', CONNECTIONS_INTERVAL_MS, instance.logger, async () => {
      await instance.connections.refresh();
    }),
    ...(role === 'indexing-worker' ? [] : startWorking(instance)),
    ...(role === 'worker' ? [] : startAll([instance.search])),
  ];
  instance.logger.info({ role, url: front?.url }, 'Started');

  return {
    url: front?.url ?? null,
    ownerLink: front?.ownerLink ?? null,
    async stop() {
      await Promise.all([front?.stop(), ...background.map((part) => part.stop())]);
      await instance.outbox.stop();
      await presence.stop();
      await instance.close();
    },
  };
}

function startAll(parts: (Started & { start(): void })[]): Started[] {
  for (const part of parts) part.start();
  return parts;
}

function startWorking(instance: Instance): Started[] {
  const { environment, logger, queue, offers, extensions, plans, goals, automations } = instance;
  const config = environment.read(workerVariables);
  return [
    startWorker(instance, queue, config.WORKER_CONCURRENCY),
    periodically('Reconciling', config.TASK_STATE_RECONCILIATION_INTERVAL_MS, logger, () =>
      reconcile(instance, config),
    ),
    ...(offers ? [periodically('Offering agents', OFFER_INTERVAL_MS, logger, () => offers.publish())] : []),
    periodically('Judging races', AGENDA_INTERVAL_MS, logger, () => judgeRaces(instance)),
    periodically('Auto-merging', AGENDA_INTERVAL_MS, logger, () => mergeWhatIsReady(instance)),
    periodically('Housekeeping', HOUSEKEEPING_INTERVAL_MS, logger, () => keepHouse(instance)),
    ...startAll([extensions, plans, goals, automations]),
  ];
}

/** The side that takes requests: HTTP, webhooks and polling. */
async function openFront(instance: Instance, options: ServiceOptions): Promise<RunningService> {
  const intake = createIntake(instance);
  const stopping = new AbortController();
  const api = createApi({ ...instance, intake, stopping: stopping.signal, diagnose: () => diagnoseInstance(instance) });
  const listener = await listen(api, options);
  const started = [...startAll([intake, instance.imports, instance.inboxWebhook]), instance.loginSessions];
  return {
    url: listener.url,
    ownerLink: await instance.access.links.firstLink(publicUrlOf(instance.environment) ?? listener.url),
    async stop() {
      stopping.abort();
      await Promise.all([listener.close(), ...started.map((part) => part.stop())]);
    },
  };
}
