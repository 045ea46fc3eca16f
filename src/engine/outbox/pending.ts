import { createHash } from 'node:crypto';
import type { Selectable } from 'kysely';
import type { Id } from '../../adapters/trackers/index.js';
import type { Database, Tables } from '../../platform/database/index.js';
import type { Obligation } from './types.js';

export type PendingWrite = Selectable<Tables['outbox']>;

/** Stores the obligation. False when its topic already asks for the same. */
export async function storeWrite(trx: Database, obligation: Obligation): Promise<boolean> {
  const { repositoryId, subject, write } = obligation;
  const topic = write.kind === 'comment' ? `comment:${write.marker}` : (obligation.topic ?? null);
  const row = { repository_id: repositoryId, subject, topic, write: JSON.stringify(write) };
  if (topic !== null && !(await changesTopic(trx, { ...row, topic }))) return false;

  const superseded =
    write.kind === 'comment'
      ? await trx
          .deleteFrom('outbox')
          .where((where) => where.and({ repository_id: repositoryId, subject, topic }))
          .returning(['due_at', 'failures'])
          .executeTakeFirst()
      : undefined;
  await trx
    .insertInto('outbox')
    .values({ ...row, task_id: obligation.taskId, due_at: 0, failures: 0, rejections: 0, ...superseded })
    .execute();
  return true;
}

async function changesTopic(
  trx: Database,
  { write, ...key }: { repository_id: string; subject: string; topic: string; write: string },
): Promise<boolean> {
  const latest = { digest: createHash('sha256').update(write).digest('hex'), updated_at: Date.now() };
  const changed = await trx
    .insertInto('outbox_topics')
    .values({ ...key, ...latest })
    .onConflict((conflict) =>
      conflict
        .columns(['repository_id', 'subject', 'topic'])
        .doUpdateSet(latest)
        .where('outbox_topics.digest', '!=', latest.digest),
    )
    .returning('topic')
    .executeTakeFirst();
  return changed !== undefined;
}

/** Of each subject only the oldest write can be due, which keeps them in order. */
function oldestOfEachSubject(db: Database, repositoryId: string) {
  const oldest = db
    .selectFrom('outbox')
    .select(({ fn }) => fn.min('id').as('id'))
    .where('repository_id', '=', repositoryId)
    .groupBy('subject');
  return db.selectFrom('outbox').selectAll().where('id', 'in', oldest).limit(1);
}

export function nextDueWrite(db: Database, repositoryId: string, now: number): Promise<PendingWrite | undefined> {
  return oldestOfEachSubject(db, repositoryId).where('due_at', '<=', now).orderBy('id').executeTakeFirst();
}

/** Null when nothing is pending. */
export async function nextDueTime(db: Database, repositoryId: string): Promise<number | null> {
  return (await oldestOfEachSubject(db, repositoryId).orderBy('due_at').executeTakeFirst())?.due_at ?? null;
}

export async function knownCommentId(db: Database, { repository_id, subject, topic }: PendingWrite) {
  const row = await db
    .selectFrom('outbox_topics')
    .select('comment_id')
    .where((where) => where.and({ repository_id, subject, topic: topic ?? '' }))
    .executeTakeFirst();
  return row?.comment_id ? (JSON.parse(row.comment_id) as Id) : undefined;
}

export async function rememberCommentId(db: Database, { repository_id, subject, topic }: PendingWrite, id: Id) {
  await db
    .updateTable('outbox_topics')
    .set({ comment_id: JSON.stringify(id) })
    .where((where) => where.and({ repository_id, subject, topic: topic ?? '' }))
    .execute();
}
