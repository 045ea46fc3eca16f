import { randomUUID } from 'node:crypto';
import { hasCode, isTransient, messageOf } from '../../contract/index.js';
import type { Inbox } from '../../domain/inbox/index.js';
import type { Repos } from '../../domain/repositories/index.js';
import { Lanes } from '../../platform/async/index.js';
import type { Logger } from '../../platform/config/index.js';
import { type Database, holdLease, inTransaction, releaseLease } from '../../platform/database/index.js';
import type { Redactor } from '../../platform/secrets/index.js';
import { nextDueWrite, type PendingWrite, repositoriesWithDueWrites, storeWrite } from './pending.js';
import { send, writeDescriptions } from './send.js';
import type { ForgeWrite, Obligation, Outbox } from './types.js';

const MAX_REJECTIONS = 5;
const LONGEST_BACKOFF_MS = 300_000;
const TICK_MS = 500;

interface OutboxParts {
  db: Database;
  repos: Repos;
  inbox: Inbox;
  redactor: Redactor;
  logger: Logger;
  /** How long a process that died holds up the repository that it was writing to. */
  leaseMs?: number;
  /** The first pause after a failure; each further one is twice as long. */
  backoffMs?: number;
}

export function createOutbox(parts: OutboxParts): Outbox {
  return new StoredOutbox({ ...parts, leaseMs: parts.leaseMs ?? 15_000, backoffMs: parts.backoffMs ?? 1000 });
}

class StoredOutbox implements Outbox {
  private readonly lanes = new Lanes((err, lane) => this.parts.logger.error({ err, lane }, 'The outbox failed'));
  private timer: NodeJS.Timeout | undefined;
  private stopping = false;

  constructor(private readonly parts: Required<OutboxParts>) {}

  async add(trx: Database, obligation: Obligation): Promise<void> {
    const write = redacted(obligation.write, this.parts.redactor);
    await inTransaction(trx, (joined) => storeWrite(joined, { ...obligation, write }));
    if (this.timer) setImmediate(() => this.wake());
  }

  async flush(): Promise<void> {
    await this.lanes.idle();
    await this.dispatch();
    await this.lanes.idle();
  }

  start(): void {
    this.timer ??= setInterval(() => this.wake(), TICK_MS);
    this.wake();
  }

  async stop(): Promise<void> {
    clearInterval(this.timer);
    this.timer = undefined;
    this.stopping = true;
    await this.lanes.idle();
    this.stopping = false;
  }

  private wake(): void {
    if (this.timer) void this.lanes.run('dispatch', () => this.dispatch());
  }

  private async dispatch(): Promise<void> {
    for (const repositoryId of await repositoriesWithDueWrites(this.parts.db)) {
      void this.lanes.run(repositoryId, () => this.drain(repositoryId));
    }
  }

  /** One process at a time writes to a repository, one request after the other, as GitHub asks. */
  private async drain(repositoryId: string): Promise<void> {
    const { db, leaseMs, logger } = this.parts;
    const name = `outbox:${repositoryId}`;
    const holder = randomUUID();
    const hold = (durationMs = leaseMs) => holdLease(db, name, holder, durationMs);
    if (!(await hold())) return;

    const renewals = new Lanes((err) => logger.error({ err, repositoryId }, 'The outbox could not renew its lease'));
    const renewing = setInterval(() => renewals.run(name, async () => void (await hold())), leaseMs / 3);
    let pauseMs = 0;
    try {
      pauseMs = await this.deliverDue(repositoryId, hold);
    } finally {
      clearInterval(renewing);
      await renewals.idle();
      // Keeping the lease makes every process respect the pause that the forge asked for.
      await (pauseMs > 0 ? hold(pauseMs) : releaseLease(db, name, holder));
    }
  }

  /** Gives how long the forge wants to be left alone. */
  private async deliverDue(repositoryId: string, stillHeld: () => Promise<boolean>): Promise<number> {
    const { db, repos } = this.parts;
    const startedAt = Date.now();
    const repository = await repos.get(repositoryId);
    while (!this.stopping) {
      const pending = await nextDueWrite(db, repositoryId, startedAt);
      if (!pending || !(await stillHeld())) break;
      const write = JSON.parse(pending.write) as ForgeWrite;
      try {
        await send(db, repos.forge(repository), pending, write);
      } catch (error) {
        await this.recordFailure(pending, `${writeDescriptions[write.kind]} on ${repository.name}`, error);
        if (isTransient(error) && error.retryAfterMs) return Math.ceil(error.retryAfterMs);
        if (hasCode(error, 'forge_rate_limited')) return this.backoffAfter(pending);
        continue;
      }
      await db.deleteFrom('outbox').where('id', '=', pending.id).execute();
    }
    return 0;
  }

  private async recordFailure(pending: PendingWrite, description: string, error: unknown): Promise<void> {
    const { db, inbox, logger, redactor } = this.parts;
    const { id, number, repository_id: repositoryId, task_id: taskId } = pending;
    const rejections = pending.rejections + (isTransient(error) ? 0 : 1);
    logger.warn({ repositoryId, number, taskId, rejections }, `${description} failed: ${messageOf(error)}`);
    if (rejections < MAX_REJECTIONS) {
      const retry = { rejections, failures: pending.failures + 1, due_at: Date.now() + this.backoffAfter(pending) };
      await db.updateTable('outbox').set(retry).where('id', '=', id).execute();
      return;
    }
    await inTransaction(db, async (trx) => {
      await trx.deleteFrom('outbox').where('id', '=', id).execute();
      await inbox.add(trx, {
        key: `outbox:${id}`,
        severity: 'error',
        title: `${description}#${number} was given up`,
        body: redactor.redact(`The forge rejected it ${MAX_REJECTIONS} times. ${messageOf(error)}`),
        repositoryId,
        ...(taskId !== null && { taskId }),
      });
    });
  }

  private backoffAfter({ failures }: PendingWrite): number {
    return Math.min(this.parts.backoffMs * 2 ** failures, LONGEST_BACKOFF_MS);
  }
}

function redacted(write: ForgeWrite, redactor: Redactor): ForgeWrite {
  if (write.kind === 'comment') return { ...write, body: redactor.redact(write.body) };
  if (write.kind === 'commit_status') return { ...write, description: redactor.redact(write.description) };
  return write;
}
