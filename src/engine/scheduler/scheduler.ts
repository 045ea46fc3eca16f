import { sql } from 'kysely';
import { afterCommit, type Database } from '../../platform/database/index.js';
import { JobRunner, type RunnerParts } from './runner.js';
import type { Topic } from './types.js';

/** Keeps all that is due later, as `(topic, key, due_at)`. */
export class Scheduler {
  private readonly runners = new Set<JobRunner>();

  constructor(private readonly parts: RunnerParts) {}

  /** Pass the transaction of the change that calls for it. Asking again moves the job; a run under way is repeated. */
  async schedule(db: Database, topic: string, key: string, at = Date.now()): Promise<void> {
    const fresh = { due_at: Math.ceil(at), runs: 0, failures: 0, signal: null };
    await db
      .insertInto('scheduled_jobs')
      .values({ topic, key, revision: 0, locked_until: 0, ...fresh })
      .onConflict((conflict) =>
        conflict.columns(['topic', 'key']).doUpdateSet({ ...fresh, revision: sql`scheduled_jobs.revision + 1` }),
      )
      .execute();
    afterCommit(db, () => this.wake());
  }

  /** Makes the jobs that wait for this signal due. */
  async signal(db: Database, name: string): Promise<void> {
    await db
      .updateTable('scheduled_jobs')
      .set({ due_at: Date.now(), signal: null })
      .where('signal', '=', name)
      .execute();
    afterCommit(db, () => this.wake());
  }

  async stateOf(topic: string, key: string): Promise<'running' | 'due' | 'later' | null> {
    const job = await this.parts.db
      .selectFrom('scheduled_jobs')
      .select(['due_at', 'lease_id', 'locked_until'])
      .where((row) => row.and({ topic, key }))
      .executeTakeFirst();
    if (!job) return null;
    if (job.lease_id && job.locked_until > Date.now()) return 'running';
    return job.due_at <= Date.now() ? 'due' : 'later';
  }

  /** Makes this process one that runs these topics. */
  start(topics: Topic[]): { stop(): Promise<void> } {
    const runner = new JobRunner(this.parts, topics);
    this.runners.add(runner);
    runner.start();
    return {
      stop: async () => {
        this.runners.delete(runner);
        await runner.stop();
      },
    };
  }

  /** Runs each job that is due now once, topic by topic. For a process that does not stay. */
  runDue(topics: Topic[], key?: string): Promise<void> {
    return new JobRunner(this.parts, topics).runDue(key);
  }

  private wake(): void {
    for (const runner of this.runners) runner.wake();
  }
}
