import { randomUUID } from 'node:crypto';
import { createGateway } from '../../adapters/gateway/index.js';
import { createGit } from '../../adapters/git/index.js';
import { createSandboxes } from '../../adapters/sandboxes/index.js';
import { hasCode, messageOf, PullwrightError } from '../../contract/index.js';
import { Connections, createAccess } from '../../domain/access/index.js';
import { createAccounts, LoginSessions } from '../../domain/agent-accounts/index.js';
import { createExtensions } from '../../domain/extensions/index.js';
import { createInbox, InboxWebhook } from '../../domain/inbox/index.js';
import { createRepos } from '../../domain/repositories/index.js';
import { createSearch } from '../../domain/search/index.js';
import { Settings } from '../../domain/settings/index.js';
import { createLogs } from '../../engine/logs/index.js';
import { createOutbox } from '../../engine/outbox/index.js';
import { checkpointVariables, jobTypeNamed } from '../../engine/pipeline/index.js';
import { createInProcessQueue, openQueue } from '../../engine/queue/index.js';
import { createRuns } from '../../engine/runs/index.js';
import {
  AgentOffers,
  bestOffers,
  Claims,
  createTasks,
  notifyInbox,
  Replacements,
  TaskWriter,
} from '../../engine/tasks/index.js';
import { createAutomations, type ToolGrant } from '../../features/automations/index.js';
import { createGoals } from '../../features/goals/index.js';
import { createImports } from '../../features/imports/index.js';
import { type Submission, submit } from '../../features/issues/index.js';
import { createPlans, wordIssue } from '../../features/plans/index.js';
import { considerAutoMerge } from '../../features/pull-requests/index.js';
import { createLogger, type Environment, refuseNearMisses } from '../../platform/config/index.js';
import { type Database, DatabaseHealth, openDatabase, storeVariables } from '../../platform/database/index.js';
import { createRedactor, openVault } from '../../platform/secrets/index.js';
import { serveAgentTools } from '../api/index.js';
import { createIntake } from './intake.js';
import { createJobTypes } from './job-types.js';
import { machineId } from './machine-id.js';
import { knownVariableNames, variableGroups, workerVariables } from './variables.js';

const LONGEST_OUTBOX_LEASE_MS = 15_000;

export type Instance = Awaited<ReturnType<typeof assemble>>;

interface InstanceOptions {
  reservedOnly?: boolean;
  moveRoot?: boolean;
}

/** Builds every part from the configuration, and starts none. A wrong variable is refused before anything is written. */
export async function openInstance(environment: Environment, options: InstanceOptions = {}): Promise<Instance> {
  refuseNearMisses(environment, knownVariableNames);
  for (const variables of Object.values(variableGroups)) environment.read(variables);
  const url = environment.read(storeVariables).DATABASE_URL;
  const health = new DatabaseHealth(environment.dataDir);
  const db = await openDatabase({ dataDir: environment.dataDir, url, onDamage: health.onDamage }).catch((cause) => {
    if (hasCode(cause, 'database_unavailable')) throw new PullwrightError('invalid_config', cause.message, { cause });
    if (cause instanceof PullwrightError) throw cause;
    if (url) {
      const problem = `The tables cannot be made in PostgreSQL (${messageOf(cause)})`;
      throw new PullwrightError(
        'invalid_config',
        `${problem}; point DATABASE_URL at an empty database that its user owns.`,
      );
    }
    const problem = `The database in ${environment.dataDir} cannot be opened (${messageOf(cause)})`;
    throw new PullwrightError(
      'invalid_config',
      `${problem}; set PROPR_DATA_DIR to a folder that this user can write.`,
      { cause },
    );
  });
  try {
    return await assemble(environment, db, health, options);
  } catch (error) {
    await db.destroy();
    throw error;
  }
}

async function assemble(environment: Environment, db: Database, health: DatabaseHealth, options: InstanceOptions) {
  const core = { ...(await assembleCore(environment, db, options)), health };
  const withAccess = { ...core, access: createAccess(core) };
  const extensions = createExtensions(withAccess);
  async function currentSecrets() {
    const current = await core.currentSecrets();
    for (const redactor of [current, core.redactor]) redactor.add(...extensions.secrets());
    return current;
  }
  const shared = { ...withAccess, extensions, currentSecrets, search: createSearch(withAccess) };
  const subjects = {
    ...shared,
    plans: createPlans({ ...shared, wordIssue }),
    imports: createImports(shared),
    goals: createGoals(shared),
    automations: createAutomations(shared),
  };
  // A worker serves these itself, so it needs no route to the process that has the API.
  const serveTools = (grant: ToolGrant) =>
    serveAgentTools({ ...subjects, intake: createIntake(subjects), diagnose: async () => [] }, grant);
  const jobTypes = createJobTypes({ ...subjects, serveTools });
  core.onTaskChange((trx, task) => jobTypeNamed(jobTypes, task.jobType).announce(trx, task));
  core.onTaskChange(considerAutoMerge(environment));
  core.onTaskChange(notifyInbox(core.inbox));
  return { ...subjects, jobTypes };
}

async function assembleCore(
  environment: Environment,
  db: Database,
  { reservedOnly = false, moveRoot }: InstanceOptions,
) {
  const leaseMs = environment.read(workerVariables).TASK_STATE_RECONCILIATION_ORPHAN_GRACE_MS;
  const serviceSecrets = createRedactor();
  for (const [name, variable] of Object.values(variableGroups).flatMap((variables) => Object.entries(variables))) {
    serviceSecrets.add(...environment.secrets({ [name]: variable }).map((value) => ({ name, value })));
  }
  // Keeps hiding a secret that was deleted, which a task's own redactor must forget: it also decides what is published.
  const redactor = serviceSecrets.child();
  const logger = createLogger(environment, (line) => redactor.redact(line));

  const vault = await openVault({ db, environment, moveRoot });
  const settings = new Settings(db, environment);
  // A one-off run takes only its own task, so it must not take the signals that are meant for workers.
  const queue = reservedOnly ? createInProcessQueue() : await openQueue({ environment, logger });
  const sandboxes = createSandboxes({ environment, logger });
  const gateway = createGateway({ environment, logger });
  const git = createGit({ environment, logger });
  const connections = new Connections({
    db,
    vault,
    environment,
    logger,
    onSecret: (value) => serviceSecrets.add(value),
  });
  await connections.refresh();
  const { forges } = connections;
  const repos = createRepos({ db, vault, forges });
  const hasOtherMachines = environment.read(storeVariables).DATABASE_URL !== undefined && !reservedOnly;
  // What agents there are is then for the workers to say: this machine may have no sandbox, CLI or key.
  const leavesTasksToOthers = hasOtherMachines && environment.read(workerVariables).WORKER_CONCURRENCY === 0;
  const accounts = createAccounts({
    db,
    vault,
    environment,
    logger,
    hasProgram: (program, image) => sandboxes.get().hasProgram(program, image),
    atWorkers: leavesTasksToOthers ? () => bestOffers(db) : undefined,
    imageCommand: sandboxes.get().imageCommand,
  });
  const inbox = createInbox({ db, redactor });
  const outbox = createOutbox({
    db,
    repos,
    inbox,
    redactor,
    logger,
    leaseMs: Math.min(leaseMs, LONGEST_OUTBOX_LEASE_MS),
  });
  const writer = new TaskWriter(queue, redactor);
  const tasks = createTasks({ db, writer });
  const machine = machineId(environment.dataDir);
  const offers =
    hasOtherMachines && !leavesTasksToOthers ? new AgentOffers(db, machine, () => accounts.readiness()) : null;
  return {
    environment,
    gateway,
    onTaskChange: writer.onChange.bind(writer),
    submit: (submission: Submission) => submit({ db, tasks, repos, accounts }, submission),
    dataDir: environment.dataDir,
    machineId: machine,
    offers,
    leavesTasksToOthers,
    saveIntervalMs: hasOtherMachines ? environment.read(checkpointVariables).WORK_SAVE_INTERVAL_MS : null,
    db,
    vault,
    logger,
    redactor,
    settings,
    queue,
    sandboxes,
    git,
    forges,
    connections,
    repos,
    accounts,
    loginSessions: new LoginSessions({ db, vault, environment, logger, redactor }),
    inbox,
    inboxWebhook: new InboxWebhook({ db, vault, environment, logger }),
    outbox,
    tasks,
    logs: createLogs({ db }),
    runs: createRuns({ environment, logger, settings, accounts, repos, gateway, sandboxes, leaseMs }),
    claims: new Claims(db, writer, {
      workerId: randomUUID(),
      leaseMs,
      reservedOnly,
      suits: offers?.suits.bind(offers),
    }),
    replacements: new Replacements(db, writer),
    async currentSecrets() {
      await connections.refresh();
      const stored = [...(await accounts.secrets()), ...(await repos.knownSecrets())];
      redactor.add(...stored);
      const current = serviceSecrets.child();
      current.add(...stored);
      return current;
    },
    async close() {
      await queue.close();
      await db.destroy();
    },
  };
}
