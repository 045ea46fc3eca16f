import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { Queue as BullQueue, Job, QueueEvents, Worker } from 'bullmq';
import { Redis } from 'ioredis';
import { messageOf } from '../../contract/index.js';
import type { Logger } from '../../platform/config/index.js';
import type { Dispatcher } from './dispatcher.js';
import { laneOf, NEVER, type QueueEntry } from './entry.js';

const QUEUE_NAME = 'pullwright';
const WARNING_INTERVAL_MS = 60_000;
/** After this long without an answer, a worker claims from the table alone. */
const COMMAND_TIMEOUT_MS = 2000;
/** BullMQ needs a time for every delayed job. */
const OPEN_ENDED_DELAY_MS = 10 * 365 * 86_400_000;
/** BullMQ asks for the version once, and is of no use ever after if Redis was away just then. */
const QUEUE_OPTIONS = { skipVersionCheck: true };
const JOB_OPTIONS = { removeOnComplete: true, removeOnFail: true };

interface Parts {
  logger: Logger;
  leaseMs: number;
}

export async function connectBullMq(url: string, parts: Parts): Promise<Dispatcher> {
  // BullMQ's workers refuse a connection that gives up on commands by a count.
  const connection = new Redis(url, { maxRetriesPerRequest: null, commandTimeout: COMMAND_TIMEOUT_MS });
  const dispatcher = new BullMqDispatcher(url, connection, parts);
  await once(connection, 'ready', { signal: AbortSignal.timeout(COMMAND_TIMEOUT_MS) }).catch(() => {});
  return dispatcher;
}

/** How long BullMQ should show a task as delayed; 0 for one that is waiting. */
function delayOf(entry: QueueEntry): number {
  if (entry.status === 'ready' && !laneOf(entry).capacity) return 0;
  const hasTime = entry.status === 'delayed' && entry.ready_at !== NEVER;
  return hasTime ? Math.max(0, entry.ready_at - Date.now()) : OPEN_ENDED_DELAY_MS;
}

const stateOf = (entry: QueueEntry) => (entry.status === 'active' ? 'active' : delayOf(entry) ? 'delayed' : 'wait');

/**
 * Each live task is one job, with the task's id and its job type's name. A list cannot be fair between repositories or
 * know which machine has a login, so a worker moves the job that it wants to the front before it takes the next one.
 */
class BullMqDispatcher implements Dispatcher {
  private readonly jobs: BullQueue;
  private readonly token = randomUUID();
  /** The jobs whose lock this process has. */
  private readonly held = new Map<string, Job>();
  /** By task, so that changes reach Redis in the order of their commits. */
  private readonly updates = new Map<string, Promise<void>>();
  private worker: Worker | undefined;
  private events: QueueEvents | undefined;
  private warnedAt = 0;

  constructor(
    private readonly url: string,
    private readonly connection: Redis,
    private readonly parts: Parts,
  ) {
    connection.on('error', this.warn);
    this.jobs = new BullQueue(QUEUE_NAME, { ...QUEUE_OPTIONS, connection, skipWaitingForReady: true }).on(
      'error',
      this.warn,
    );
  }

  private get isUp(): boolean {
    return this.connection.status === 'ready';
  }

  private readonly warn = (error: unknown): void => {
    if (Date.now() - this.warnedAt < WARNING_INTERVAL_MS) return;
    this.warnedAt = Date.now();
    this.parts.logger.warn(
      `Redis cannot be used (${messageOf(error)}), so tasks may start a second late; check REDIS_URL.`,
    );
  };

  async take(entry: QueueEntry): Promise<string | null> {
    try {
      await this.updates.get(entry.task_id);
      return this.isUp ? await this.activate(entry) : entry.task_id;
    } catch (error) {
      this.warn(error);
      return entry.task_id;
    }
  }

  update(taskId: string, entry: QueueEntry | null, { isNew = false } = {}): void {
    const update: Promise<void> = (this.updates.get(taskId) ?? Promise.resolve())
      .then(() => this.apply(taskId, entry, isNew))
      .catch(this.warn)
      .finally(() => this.updates.get(taskId) === update && this.updates.delete(taskId));
    this.updates.set(taskId, update);
  }

  async keep(active: QueueEntry[]): Promise<void> {
    for (const entry of this.isUp ? active : []) await this.keepActive(entry).catch(this.warn);
  }

  async repair(readAll: () => Promise<QueueEntry[]>): Promise<void> {
    if (!this.isUp) return;
    const found = new Map<string, string>();
    try {
      for (const state of ['wait', 'delayed', 'active'] as const) {
        for (const id of await this.jobs.getRanges([state], 0, -1)) found.set(id, state);
      }
    } catch (error) {
      return this.warn(error);
    }
    // Read second, so that a job which is there and has no entry is surely of a task that has ended.
    const entries = new Map((await readAll()).map((entry) => [entry.task_id, entry]));
    for (const id of new Set([...found.keys(), ...entries.keys()])) {
      const entry = entries.get(id) ?? null;
      if (this.held.has(id) || (entry && found.get(id) === stateOf(entry))) continue;
      this.update(id, entry, { isNew: !found.has(id) });
      await this.updates.get(id);
    }
  }

  listen(onReady: () => void): void {
    this.events ??= new QueueEvents(QUEUE_NAME, { ...QUEUE_OPTIONS, connection: { url: this.url } }).on(
      'error',
      this.warn,
    );
    this.events.on('waiting', onReady).on('completed', onReady);
  }

  async close(): Promise<void> {
    await Promise.all(this.updates.values());
    await Promise.all([this.worker?.close(true), this.events?.close()]);
    this.connection.disconnect();
    await this.jobs.close();
  }

  private async activate(entry: QueueEntry): Promise<string | null> {
    const options = { ...QUEUE_OPTIONS, connection: this.connection, autorun: false, lockDuration: this.parts.leaseMs };
    this.worker ??= new Worker(QUEUE_NAME, null, options).on('error', this.warn);
    const { worker } = this;
    const next = (): Promise<Job | undefined> => worker.getNextJob(this.token, { block: false });
    const waiting = new Job(this.jobs, entry.job_type, {}, {}, entry.task_id);
    // Moving it fails when Redis has lost it.
    const isInFront =
      stateOf(entry) === 'wait' &&
      (await waiting.changePriority({ priority: 0, lifo: true }).then(
        () => true,
        () => false,
      ));
    let job = isInFront ? await next() : undefined;
    if (!job && !(await this.jobs.isPaused())) {
      await this.jobs.remove(entry.task_id);
      await this.add(entry, { lifo: true });
      job = await next();
    }
    if (job?.id) this.held.set(job.id, job);
    return job?.id ?? null;
  }

  /** A task that was claimed while Redis was away, or that Redis lost, gets its active job back. */
  private async keepActive(entry: QueueEntry): Promise<void> {
    const extended = await this.held
      .get(entry.task_id)
      ?.extendLock(this.token, this.parts.leaseMs)
      .catch(() => 0);
    if (extended) return;
    this.held.delete(entry.task_id);
    const got = await this.activate(entry);
    if (!got || got === entry.task_id) return;
    const other = this.held.get(got);
    this.held.delete(got);
    await other?.moveToWait(this.token);
  }

  private async apply(taskId: string, entry: QueueEntry | null, isNew: boolean): Promise<void> {
    const job = this.held.get(taskId);
    this.held.delete(taskId);
    // Changes must not pile up in memory during an outage. `repair` makes up for them.
    if (!this.isUp) return;
    if (job && (await this.release(job, entry))) return;
    if (entry?.status === 'active') return;
    if (!isNew) await this.jobs.remove(taskId);
    if (entry) await this.add(entry, { delay: delayOf(entry) });
  }

  /** False when its lock has run out, or Redis has lost it. */
  private async release(job: Job, entry: QueueEntry | null): Promise<boolean> {
    try {
      // An entry that is active is another worker's, which makes a job for it at its next renewal.
      if (!entry || entry.status === 'active') await job.moveToCompleted(null, this.token, false);
      else if (delayOf(entry) > 0) await job.moveToDelayed(Date.now() + delayOf(entry), this.token);
      else await job.moveToWait(this.token);
      return true;
    } catch {
      return false;
    }
  }

  private add({ task_id, job_type }: QueueEntry, options: { lifo?: boolean; delay?: number }) {
    return this.jobs.add(job_type, { taskId: task_id }, { ...JOB_OPTIONS, ...options, jobId: task_id });
  }
}
