import { type ExpressionBuilder, sql } from 'kysely';
import { isTransient, messageOf } from '../../contract/index.js';
import type { Inbox } from '../../domain/inbox/index.js';
import type { Logger } from '../../platform/config/index.js';
import type { Database, Tables } from '../../platform/database/index.js';

/** How long a process that died while looking holds the subject up. */
const CLAIM_MS = 60_000;
const LONGEST_PAUSE_FACTOR = 10;
const BATCH = 20;

export interface Subject {
  repositoryId: string;
  subject: string;
}

export interface Topic {
  name: string;
  /** The first pause between two looks at one subject. They grow to ten times that. */
  pauseMs: number;
  /** The inbox's title for a look that failed. */
  failureTitle: string;
  /** Must be harmless to repeat, also in two processes at once. */
  look(subject: Subject): Promise<'settled' | 'again'>;
}

export interface AgendaParts {
  db: Database;
  inbox: Inbox;
  logger: Logger;
}

/** Pass the transaction of the change that calls for the look. */
export async function putOnAgenda(trx: Database, topic: string, { repositoryId, subject }: Subject, at: number) {
  const fresh = { due_at: at, looks: 0 };
  await trx
    .insertInto('agenda')
    .values({ topic, repository_id: repositoryId, subject, revision: 0, ...fresh })
    .onConflict((conflict) =>
      conflict
        .columns(['topic', 'repository_id', 'subject'])
        .doUpdateSet({ ...fresh, revision: sql`agenda.revision + 1` }),
    )
    .execute();
}

const is = (row: Tables['agenda']) => (stored: ExpressionBuilder<Tables, 'agenda'>) => stored.and(row);

/** Looks at what is due. A subject that was put on the agenda again meanwhile stays there. */
export async function workThroughAgenda(parts: AgendaParts, topic: Topic): Promise<void> {
  const { db } = parts;
  const due = db.selectFrom('agenda').selectAll().where('topic', '=', topic.name).where('due_at', '<=', Date.now());
  for (const row of await due.orderBy('due_at').limit(BATCH).execute()) {
    const claimed = { ...row, due_at: Date.now() + CLAIM_MS, looks: row.looks + 1 };
    const { numUpdatedRows } = await db.updateTable('agenda').set(claimed).where(is(row)).executeTakeFirstOrThrow();
    if (numUpdatedRows === 0n) continue;

    const pauseMs = topic.pauseMs * Math.min(claimed.looks, LONGEST_PAUSE_FACTOR);
    const waitMs = await look(parts, topic, { repositoryId: row.repository_id, subject: row.subject }, pauseMs);
    if (waitMs === null) await db.deleteFrom('agenda').where(is(claimed)).execute();
    else
      await db
        .updateTable('agenda')
        .set({ due_at: Date.now() + waitMs })
        .where(is(claimed))
        .execute();
  }
}

/** How long until the next look; null when none is needed. */
async function look({ db, inbox, logger }: AgendaParts, topic: Topic, subject: Subject, pauseMs: number) {
  try {
    return (await topic.look(subject)) === 'settled' ? null : pauseMs;
  } catch (error) {
    logger.warn({ err: error, ...subject }, `${topic.failureTitle}, and will be tried again`);
    if (isTransient(error)) return Math.max(pauseMs, Math.ceil(error.retryAfterMs ?? 0));
    await inbox.add(db, {
      key: `${topic.name}:${subject.repositoryId}:${subject.subject}`,
      severity: 'error',
      title: topic.failureTitle,
      body: `${messageOf(error)} It is tried again by itself.`,
      repositoryId: subject.repositoryId,
    });
    return topic.pauseMs * LONGEST_PAUSE_FACTOR;
  }
}
