import { setImmediate as nextTick } from 'node:timers/promises';
import type { LogEntry, LogPage } from '../../contract/index.js';
import type { Database } from '../../platform/database/index.js';
import { readTail } from './tail.js';
import type { Logs, LogWriter } from './types.js';
import { type Chunk, ChunkWriter } from './writer.js';

const PAGE_BYTES = 1024 * 1024;
const PAGE_CHUNKS = 2000;

export function createLogs({ db }: { db: Database }): Logs {
  return {
    writer: (taskId, maxBytes) => openWriter(db, taskId, maxBytes),
    read: (taskId, after = 0) => readPage(db, taskId, after),
    tail: (taskId, before) => readTail(db, taskId, before),
    removeOlderThan: (time) => removeOlderThan(db, time),
  };
}

async function openWriter(db: Database, taskId: string, limit: number): Promise<LogWriter> {
  const stored = await db
    .selectFrom('log_chunks')
    .select(({ fn }) => [fn.sum('bytes').as('bytes'), fn.max('cut').as('cut')])
    .where('task_id', '=', taskId)
    .executeTakeFirstOrThrow();
  const store = async ({ entries, bytes, cut }: Chunk) => {
    const row = { task_id: taskId, created_at: Date.now(), bytes, cut: Number(cut), entries: `[${entries.join()}]` };
    await db.insertInto('log_chunks').values(row).execute();
  };
  return new ChunkWriter(store, { used: Number(stored.bytes), limit, cut: Boolean(stored.cut) });
}

async function readPage(db: Database, taskId: string, after: number): Promise<LogPage> {
  const unread = db.selectFrom('log_chunks').where('task_id', '=', taskId).where('id', '>', after).orderBy('id');
  const sizes = await unread.select(['id', 'bytes']).limit(PAGE_CHUNKS).execute();
  let total = 0;
  const page = sizes.filter(({ bytes }, index) => {
    total += bytes;
    return index === 0 || total <= PAGE_BYTES;
  });
  const cursor = Number(page.at(-1)?.id ?? after);
  const chunks = await unread.select('entries').where('id', '<=', cursor).execute();
  return {
    entries: chunks.flatMap(({ entries }): LogEntry[] => JSON.parse(entries)),
    cursor,
    more: page.length < sizes.length || sizes.length === PAGE_CHUNKS,
  };
}

/** A log goes whole or not at all, by the time of its last entry. */
async function removeOlderThan(db: Database, time: number): Promise<void> {
  const old = await db
    .selectFrom('log_chunks')
    .select('task_id')
    .groupBy('task_id')
    .having(({ fn }) => fn.max('created_at'), '<', time)
    .execute();
  for (const { task_id } of old) {
    await db.deleteFrom('log_chunks').where('task_id', '=', task_id).where('created_at', '<', time).execute();
    await nextTick();
  }
}
