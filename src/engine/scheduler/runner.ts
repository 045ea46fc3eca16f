import { randomUUID } from 'node:crypto';
import { messageOf, PullwrightError } from '../../contract/index.js';
import type { Inbox } from '../../domain/inbox/index.js';
import { backoffMs, type Periodic, periodically, retryAfterMs } from '../../platform/async/index.js';
import type { Logger } from '../../platform/config/index.js';
import type { Database, Tables } from '../../platform/database/index.js';
import type { NextRun, Topic } from './types.js';

/** A job that this process schedules starts at once; this finds those of other processes. */
const POLL_MS = 500;
const RECURRING_KEYS_INTERVAL_MS = 2000;
const DEFAULT_CONCURRENCY = 8;
const BATCH_SIZE = 100;
/** A forge that is down for a moment is no news. */
const FAILURES_BEFORE_NOTICE = 5;

type Job = Tables['scheduled_jobs'];

export interface RunnerParts {
  db: Database;
  inbox: Inbox;
  logger: Logger;
  /** How long a process that died holds up the jobs that it was running. */
  leaseMs: number;
}

/** Finds what is due, leases it, runs it and backs off. */
export class JobRunner {
  private readonly running = new Map<Promise<void>, Job>();
  private readonly stopping = new AbortController();
  private loops: Periodic[] = [];
  private nextJob: NodeJS.Timeout | undefined;

  constructor(
    private readonly parts: RunnerParts,
    private readonly topics: Topic[],
  ) {}

  start(): void {
    const { logger } = this.parts;
    let isFirst = true;
    this.loops = [
      periodically('Running scheduled jobs', POLL_MS, logger, () => this.dispatch()),
      periodically('Scheduling recurring jobs', RECURRING_KEYS_INTERVAL_MS, logger, async () => {
        await this.addRecurringJobs(isFirst);
        isFirst = false;
      }),
    ];
  }

  wake(): void {
    this.loops[0]?.trigger();
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    await Promise.all(this.loops.map((loop) => loop.stop()));
    clearTimeout(this.nextJob);
    await Promise.all(this.running.keys());
  }

  async runDue(key?: string): Promise<void> {
    await this.addRecurringJobs(false);
    for (const topic of this.topics) {
      const due = this.unlocked([topic], Date.now());
      for (const job of await (key === undefined ? due : due.where('key', '=', key)).execute()) {
        await this.execute(topic, job);
      }
    }
  }

  private unlocked(topics: Topic[], dueBy: number) {
    const names = topics.map(({ name }) => name);
    return this.parts.db
      .selectFrom('scheduled_jobs')
      .selectAll()
      .where('topic', 'in', names)
      .where('due_at', '<=', dueBy)
      .where('locked_until', '<=', Date.now())
      .orderBy('due_at');
  }

  private runsOf({ name }: Topic): Job[] {
    return [...this.running.values()].filter(({ topic }) => topic === name);
  }

  private async dispatch(): Promise<void> {
    const hasRoom = (topic: Topic) => this.runsOf(topic).length < (topic.concurrency ?? DEFAULT_CONCURRENCY);
    const topics = this.topics.filter(hasRoom);
    if (topics.length === 0) return;
    const jobs = await this.unlocked(topics, Date.now() + POLL_MS)
      .limit(BATCH_SIZE)
      .execute();
    clearTimeout(this.nextJob);
    for (const job of jobs) {
      if (this.stopping.signal.aborted) return;
      if (job.due_at > Date.now()) {
        this.nextJob = setTimeout(() => this.wake(), job.due_at - Date.now());
        return;
      }
      const topic = topics.find(({ name }) => name === job.topic);
      if (topic && hasRoom(topic) && !this.runsOf(topic).some(({ key }) => key === job.key)) this.begin(topic, job);
    }
    // A topic that is now full may have hidden the jobs of others.
    if (jobs.length === BATCH_SIZE && !topics.every(hasRoom)) this.wake();
  }

  private begin(topic: Topic, job: Job): void {
    const run: Promise<void> = this.execute(topic, job).then(
      () => {
        this.running.delete(run);
        // SQLite answers without a turn of the event loop, so a long backlog would starve everything else.
        setImmediate(() => this.wake());
      },
      (err) => {
        this.running.delete(run);
        this.parts.logger.error({ err, topic: job.topic, key: job.key }, 'A scheduled job could not be recorded');
      },
    );
    this.running.set(run, job);
  }

  private async execute(topic: Topic, { key, revision, due_at }: Job): Promise<void> {
    const { db, leaseMs, logger } = this.parts;
    const lease = { topic: topic.name, key, lease_id: randomUUID() };
    const job = await db
      .updateTable('scheduled_jobs')
      .set({ lease_id: lease.lease_id, locked_until: Date.now() + leaseMs })
      .where((row) => row.and({ topic: topic.name, key, revision, due_at }))
      .where('locked_until', '<=', Date.now())
      .returningAll()
      .executeTakeFirst();
    if (!job) return;

    const lost = new AbortController();
    const signal = AbortSignal.any([this.stopping.signal, lost.signal]);
    const leased = db.updateTable('scheduled_jobs').where((row) => row.and(lease));
    async function renew(): Promise<boolean> {
      const { numUpdatedRows } = await leased.set({ locked_until: Date.now() + leaseMs }).executeTakeFirst();
      if (numUpdatedRows === 0n) lost.abort();
      return !signal.aborted;
    }
    const heartbeat = setInterval(
      () => renew().catch((err) => logger.warn({ err, ...lease }, "A job's lease was not renewed")),
      leaseMs / 3,
    );
    let outcome: { next: NextRun; failures: number; pauseMs?: number };
    try {
      const next = await topic.run(key, { signal, count: job.runs + 1, failures: job.failures, isHeld: renew });
      outcome = { next, failures: 0 };
    } catch (error) {
      outcome = signal.aborted ? { next: null, failures: job.failures } : await this.afterFailure(topic, job, error);
    } finally {
      clearInterval(heartbeat);
    }

    // A run that was cut short stays due.
    const { failures, pauseMs = 0 } = outcome;
    const next = signal.aborted ? job.due_at : outcome.next;
    const released = { lease_id: null, locked_until: pauseMs && Date.now() + pauseMs };
    const unchanged = { ...lease, revision };
    const finished = await (next === null
      ? db
          .deleteFrom('scheduled_jobs')
          .where((row) => row.and(unchanged))
          .returning('key')
          .executeTakeFirst()
      : leased
          .set({ ...released, ...columnsOf(next), runs: job.runs + 1, failures })
          .where('revision', '=', revision)
          .returning('key')
          .executeTakeFirst());
    if (!finished) await leased.set(released).execute();
  }

  private async afterFailure(topic: Topic, { key, failures: earlier }: Job, error: unknown) {
    const { db, inbox, logger } = this.parts;
    const failures = earlier + 1;
    const facts = { topic: topic.name, key, failures, ...(!(error instanceof PullwrightError) && { err: error }) };
    logger['err' in facts ? 'error' : 'warn'](facts, `A scheduled job failed: ${messageOf(error)}`);
    const notice = failures === FAILURES_BEFORE_NOTICE && (await topic.notice?.(key, error));
    if (notice) await inbox.add(db, notice);
    const isGivenUp = failures >= (topic.maxFailures ?? Number.POSITIVE_INFINITY);
    return {
      next: isGivenUp ? null : Date.now() + backoffMs(earlier, topic.backoff),
      failures,
      pauseMs: retryAfterMs(error),
    };
  }

  private async addRecurringJobs(allAreDue: boolean): Promise<void> {
    const { db } = this.parts;
    for (const { name: topic, recurringKeys } of this.topics) {
      const keys = (await recurringKeys?.()) ?? [];
      if (keys.length === 0) continue;
      const known = await db.selectFrom('scheduled_jobs').select('key').where('topic', '=', topic).execute();
      const scheduled = new Set(allAreDue ? [] : known.map(({ key }) => key));
      for (const key of keys.filter((each) => !scheduled.has(each))) {
        const due_at = Date.now();
        await db
          .insertInto('scheduled_jobs')
          .values({ topic, key, due_at, revision: 0, runs: 0, failures: 0, locked_until: 0 })
          .onConflict((conflict) => conflict.columns(['topic', 'key']).doUpdateSet({ due_at }))
          .execute();
        this.wake();
      }
    }
  }
}

const columnsOf = (next: NonNullable<NextRun>) =>
  typeof next === 'number' ? { due_at: Math.ceil(next), signal: null } : { due_at: next.at, signal: next.signal };
