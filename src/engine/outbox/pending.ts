import { createHash } from 'node:crypto';
import type { Selectable } from 'kysely';
import type { Database, Tables } from '../../platform/database/index.js';
import type { Obligation } from './types.js';

export type PendingWrite = Selectable<Tables['outbox']>;

/** Stores the obligation, unless its topic already asks for the same. */
export async function storeWrite(trx: Database, obligation: Obligation): Promise<void> {
  const { repositoryId, number, write } = obligation;
  const topic = write.kind === 'comment' ? `comment:${write.marker}` : (obligation.topic ?? null);
  const row = { repository_id: repositoryId, number, topic, write: JSON.stringify(write) };
  if (topic !== null && !(await changesTopic(trx, { ...row, topic }))) return;

  const superseded =
    write.kind === 'comment'
      ? await trx
          .deleteFrom('outbox')
          .where((where) => where.and({ repository_id: repositoryId, number, topic }))
          .returning(['due_at', 'failures'])
          .executeTakeFirst()
      : undefined;
  await trx
    .insertInto('outbox')
    .values({ ...row, task_id: obligation.taskId, due_at: 0, failures: 0, rejections: 0, ...superseded })
    .execute();
}

async function changesTopic(
  trx: Database,
  { write, ...key }: { repository_id: string; number: number; topic: string; write: string },
): Promise<boolean> {
  const digest = createHash('sha256').update(write).digest('hex');
  const changed = await trx
    .insertInto('outbox_topics')
    .values({ ...key, digest })
    .onConflict((conflict) =>
      conflict
        .columns(['repository_id', 'number', 'topic'])
        .doUpdateSet({ digest })
        .where('outbox_topics.digest', '!=', digest),
    )
    .returning('topic')
    .executeTakeFirst();
  return changed !== undefined;
}

/** Of each issue only the oldest write can be due, which keeps them in order. */
function due(db: Database, now: number) {
  const oldestOfEachIssue = db
    .selectFrom('outbox')
    .select(({ fn }) => fn.min('id').as('id'))
    .groupBy(['repository_id', 'number']);
  return db.selectFrom('outbox').where('id', 'in', oldestOfEachIssue).where('due_at', '<=', now);
}

export async function repositoriesWithDueWrites(db: Database): Promise<string[]> {
  const rows = await due(db, Date.now()).select('repository_id').distinct().execute();
  return rows.map((row) => row.repository_id);
}

export function nextDueWrite(db: Database, repositoryId: string, now: number): Promise<PendingWrite | undefined> {
  return due(db, now).where('repository_id', '=', repositoryId).selectAll().orderBy('id').limit(1).executeTakeFirst();
}

export async function knownCommentId(db: Database, { repository_id, number, topic }: PendingWrite) {
  const row = await db
    .selectFrom('outbox_topics')
    .select('comment_id')
    .where((where) => where.and({ repository_id, number, topic: topic ?? '' }))
    .executeTakeFirst();
  return row?.comment_id ?? undefined;
}

export async function rememberCommentId(db: Database, { repository_id, number, topic }: PendingWrite, id: number) {
  await db
    .updateTable('outbox_topics')
    .set({ comment_id: id })
    .where((where) => where.and({ repository_id, number, topic: topic ?? '' }))
    .execute();
}
