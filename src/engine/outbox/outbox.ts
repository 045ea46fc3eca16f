import { hasCode, isTransient, messageOf, type Repository } from '../../contract/index.js';
import type { Inbox } from '../../domain/inbox/index.js';
import type { Repos } from '../../domain/repositories/index.js';
import { type Backoff, backoffMs, DEFAULT_BACKOFF, retryAfterMs } from '../../platform/async/index.js';
import type { Logger } from '../../platform/config/index.js';
import { type Database, inTransaction } from '../../platform/database/index.js';
import type { Redactor } from '../../platform/secrets/index.js';
import { type Holds, maySuggestConnection } from '../holds/index.js';
import type { JobRun, Scheduler, Topic } from '../scheduler/index.js';
import { nextDueTime, nextDueWrite, type PendingWrite, storeWrite } from './pending.js';
import { describeWrite, send } from './send.js';
import type { ForgeWrite, Obligation } from './types.js';

const TOPIC = 'outbox';
const MAX_REJECTIONS = 5;
/** With pauses that double from a second, about a quarter of an hour. */
const FAILURES_BEFORE_NOTICE = 11;

interface OutboxParts {
  db: Database;
  repos: Repos;
  inbox: Inbox;
  holds: Pick<Holds, 'examine' | 'unlessHeld'>;
  scheduler: Scheduler;
  redactor: Redactor;
  logger: Logger;
  backoff?: Backoff;
}

/** Writes that a forge or a tracker is still to get. */
export class Outbox {
  constructor(private readonly parts: OutboxParts) {}

  /** Pass the transaction of the state change that causes it. Delivery starts by itself after the commit. */
  add(db: Database, obligation: Obligation): Promise<void> {
    const write = redacted(obligation.write, this.parts.redactor);
    return inTransaction(db, async (trx) => {
      const isNew = await storeWrite(trx, { ...obligation, write });
      if (isNew) await this.parts.scheduler.schedule(trx, TOPIC, obligation.repositoryId);
    });
  }

  /** Gives up, without a notice, the writes of these tasks that have failed. */
  async dropFailing(taskIds: string[]): Promise<void> {
    if (taskIds.length === 0) return;
    await this.parts.db.deleteFrom('outbox').where('task_id', 'in', taskIds).where('failures', '>', 0).execute();
  }

  /** One job for each repository, so that its requests go one after the other, as GitHub asks. */
  readonly topic: Topic = {
    name: TOPIC,
    run: (repositoryId, run) => this.parts.holds.unlessHeld(repositoryId, () => this.deliverDue(repositoryId, run)),
  };

  private async deliverDue(repositoryId: string, { isHeld }: JobRun): Promise<number | null> {
    const { db, repos, holds } = this.parts;
    const startedAt = Date.now();
    const repository = await repos.get(repositoryId);
    for (;;) {
      const pending = await nextDueWrite(db, repositoryId, startedAt);
      if (!pending || !(await isHeld())) return nextDueTime(db, repositoryId);
      try {
        await send(db, { tracker: repos.tracker(repository), forge: repos.forge(repository) }, pending);
      } catch (error) {
        if (maySuggestConnection(error) && (await holds.examine(repositoryId)) !== 'works') throw error;
        await this.recordFailure(repository, pending, error);
        // These are about every write to the repository, and the scheduler makes every process keep the pause.
        if (retryAfterMs(error) > 0 || hasCode(error, 'forge_rate_limited')) throw error;
        continue;
      }
      await db.deleteFrom('outbox').where('id', '=', pending.id).execute();
    }
  }

  private async recordFailure(repository: Repository, pending: PendingWrite, error: unknown): Promise<void> {
    const { db, inbox, logger, backoff = DEFAULT_BACKOFF } = this.parts;
    const { id, repository_id: repositoryId, subject, task_id: taskId } = pending;
    const description = describeWrite(pending, repository);
    const failures = pending.failures + 1;
    const rejections = pending.rejections + (isTransient(error) ? 0 : 1);
    logger.warn({ repositoryId, subject, taskId, rejections }, `${description} failed: ${messageOf(error)}`);
    const about = { severity: 'error', repositoryId, ...(taskId !== null && { taskId }) } as const;
    await inTransaction(db, async (trx) => {
      if (rejections >= MAX_REJECTIONS) {
        await trx.deleteFrom('outbox').where('id', '=', id).execute();
        const body = `The forge rejected it ${MAX_REJECTIONS} times. ${messageOf(error)}`;
        return inbox.add(trx, { ...about, key: `outbox:${id}`, title: `${description} was given up`, body });
      }
      const due_at = Date.now() + backoffMs(pending.failures, backoff);
      await trx.updateTable('outbox').set({ rejections, failures, due_at }).where('id', '=', id).execute();
      if (failures < FAILURES_BEFORE_NOTICE) return;
      await inbox.add(trx, {
        ...about,
        // An outage fails every write, and is one piece of news.
        key: `outbox-failing:${repositoryId}:${new Date().toISOString().slice(0, 10)}`,
        title: `${description} keeps failing`,
        body: `${messageOf(error)} It is tried again by itself, and later writes there wait for it.`,
      });
    });
  }
}

function redacted(write: ForgeWrite, redactor: Redactor): ForgeWrite {
  if (write.kind === 'comment' || write.kind === 'reply') return { ...write, body: redactor.redact(write.body) };
  if (write.kind === 'commit_status') return { ...write, description: redactor.redact(write.description) };
  return write;
}
