import { randomUUID } from 'node:crypto';
import type { ForgeRegistry } from '../../adapters/forges/index.js';
import { createGateway } from '../../adapters/gateway/index.js';
import { createGit } from '../../adapters/git/index.js';
import { createSandboxes } from '../../adapters/sandboxes/index.js';
import { createTrackers, type TrackerRegistry } from '../../adapters/trackers/index.js';
import { jobNameSchema } from '../../contract/index.js';
import { Connections, createAccess } from '../../domain/access/index.js';
import { createAccounts, LoginSessions } from '../../domain/agent-accounts/index.js';
import { createExtensions } from '../../domain/extensions/index.js';
import { createInbox, InboxWebhook } from '../../domain/inbox/index.js';
import { Notes } from '../../domain/notes/index.js';
import { createRepos } from '../../domain/repositories/index.js';
import { createSearch } from '../../domain/search/index.js';
import { Settings } from '../../domain/settings/index.js';
import { Artifacts } from '../../engine/artifacts/index.js';
import { Messages } from '../../engine/conversation/index.js';
import { Holds } from '../../engine/holds/index.js';
import { createLogs } from '../../engine/logs/index.js';
import { Outbox } from '../../engine/outbox/index.js';
import { checkpointVariables } from '../../engine/pipeline/index.js';
import {
  AgentOffers,
  bestOffers,
  openDispatcher,
  Queue,
  queueVariables,
  tableDispatcher,
} from '../../engine/queue/index.js';
import { createRuns } from '../../engine/runs/index.js';
import { INBOX_WEBHOOK_TOPIC, INDEX_TOPIC, Scheduler } from '../../engine/scheduler/index.js';
import { createTasks, notifyInbox, Replacements, TaskLeases, TaskWriter } from '../../engine/tasks/index.js';
import { WorkItems } from '../../engine/work-items/index.js';
import { createLogger, type Environment } from '../../platform/config/index.js';
import { type Database, type DatabaseHealth, storeVariables } from '../../platform/database/index.js';
import { createRedactor, openVault } from '../../platform/secrets/index.js';
import { readMachineId } from './machine-id.js';
import { variableGroups, workerVariables } from './variables.js';

/** How long a process that died holds up the scheduled jobs that it was running, at most. */
const MAX_JOB_LEASE_MS = 15_000;

export interface InstanceOptions {
  /** For `pullwright run`, which takes only its own task. */
  reservedOnly?: boolean;
  moveRoot?: boolean;
  /** Adapters beside those of the registries. */
  moreForges?: ForgeRegistry;
  moreTrackers?: TrackerRegistry;
}

export type Engine = Awaited<ReturnType<typeof assembleEngine>>;

/** The platform, the adapters and the part of the domain that knows nothing of tasks. */
async function assembleBase(environment: Environment, db: Database, options: InstanceOptions) {
  const serviceSecrets = createRedactor();
  for (const [name, variable] of Object.values(variableGroups).flatMap((variables) => Object.entries(variables))) {
    serviceSecrets.add(...environment.secrets({ [name]: variable }).map((value) => ({ name, value })));
  }
  // Keeps hiding a secret that was deleted, which a task's own redactor must forget: it also decides what is published.
  const redactor = serviceSecrets.child();
  const logger = createLogger(environment, (line) => redactor.redact(line));
  const vault = await openVault({ db, environment, moveRoot: options.moveRoot });
  const base = { db, vault, environment, logger, redactor };

  const sandboxes = createSandboxes(base);
  const onSecret = (value: string) => serviceSecrets.add(value);
  const connections = new Connections({ ...base, onSecret, moreForges: options.moreForges });
  await connections.refresh();
  const { forges } = connections;
  const trackers = createTrackers(base, options.moreTrackers);
  const hasOtherMachines = environment.read(storeVariables).DATABASE_URL !== undefined && !options.reservedOnly;
  // What agents there are is then for the workers to say: this machine may have no sandbox, CLI or key.
  const leavesTasksToOthers = hasOtherMachines && environment.read(workerVariables).WORKER_CONCURRENCY === 0;
  return {
    ...base,
    serviceSecrets,
    sandboxes,
    connections,
    forges,
    hasOtherMachines,
    leavesTasksToOthers,
    dataDir: environment.dataDir,
    machineId: readMachineId(environment.dataDir),
    settings: new Settings(db, environment),
    gateway: createGateway(base),
    git: createGit(base),
    repos: createRepos({ db, vault, forges, trackers }),
    trackers,
    loginSessions: new LoginSessions(base),
    accounts: createAccounts({
      ...base,
      hasProgram: (program, image) => sandboxes.get().hasProgram(program, image),
      atWorkers: leavesTasksToOthers ? () => bestOffers(db) : undefined,
      imageCommand: sandboxes.get().imageCommand,
    }),
  };
}

/** All that is below the features. */
export async function assembleEngine(
  environment: Environment,
  db: Database,
  health: DatabaseHealth,
  options: InstanceOptions,
) {
  const { serviceSecrets, hasOtherMachines, ...base } = await assembleBase(environment, db, options);
  const { logger, redactor, accounts, repos, connections, machineId } = base;
  const { reservedOnly = false } = options;
  const leaseMs = environment.read(workerVariables).TASK_STATE_RECONCILIATION_ORPHAN_GRACE_MS;

  const requestSending = (trx: Database) => scheduler.schedule(trx, INBOX_WEBHOOK_TOPIC, '');
  const inbox = createInbox({ db, redactor, onNotice: requestSending });
  const scheduler: Scheduler = new Scheduler({ db, inbox, logger, leaseMs: Math.min(leaseMs, MAX_JOB_LEASE_MS) });
  // A one-off run must not take the jobs that are meant for workers.
  const dispatcher = reservedOnly ? tableDispatcher : await openDispatcher({ environment, logger, leaseMs });
  const queue = new Queue(db, dispatcher);
  const writer = new TaskWriter(queue, redactor);
  const tasks = createTasks({ db, writer, queue });
  const workItems = new WorkItems({ db, tasks, scheduler });
  writer.onChange(workItems.onTaskChange);
  writer.onChange(notifyInbox(inbox));

  const holds = new Holds({ ...base, inbox, queue, scheduler });
  const offers =
    hasOtherMachines && !base.leavesTasksToOthers ? new AgentOffers(db, machineId, () => accounts.readiness()) : null;
  const claimant = { workerId: randomUUID(), machineId, leaseMs, reservedOnly, jobTypes: jobNameSchema.options };
  const access = createAccess(base);
  const extensions = createExtensions({ ...base, access, tasks });
  const passes = {
    request: (repositoryId: string) => scheduler.schedule(db, INDEX_TOPIC, repositoryId),
    stateOf: (repositoryId: string) => scheduler.stateOf(INDEX_TOPIC, repositoryId),
  };
  return {
    ...base,
    ...{ health, access, extensions, inbox, scheduler, queue, tasks, workItems, holds, offers },
    onTaskChange: writer.onChange.bind(writer),
    saveIntervalMs: hasOtherMachines ? environment.read(checkpointVariables).WORK_SAVE_INTERVAL_MS : null,
    machineWaitMs: environment.read(queueVariables).MACHINE_WAIT_MS,
    inboxWebhook: new InboxWebhook({ ...base, requestSending }),
    outbox: new Outbox({ ...base, inbox, holds, scheduler }),
    search: createSearch({ ...base, passes }),
    logs: createLogs({ db }),
    artifacts: new Artifacts(base),
    messages: new Messages({ db, tasks }),
    notes: new Notes(base),
    runs: createRuns({ ...base, leaseMs }),
    leases: new TaskLeases({ db, queue, writer }, { ...claimant, suits: offers?.suits.bind(offers) }),
    replacements: new Replacements(db, writer, queue),
    async currentSecrets() {
      await connections.refresh();
      const stored = [...(await accounts.secrets()), ...(await repos.knownSecrets()), ...extensions.secrets()];
      redactor.add(...stored);
      const current = serviceSecrets.child();
      current.add(...stored);
      return current;
    },
    async close() {
      await dispatcher.close();
      await db.destroy();
    },
  };
}
