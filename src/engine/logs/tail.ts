import type { LogEntry } from '../../contract/index.js';
import type { Database } from '../../platform/database/index.js';
import type { Logs } from './types.js';

const PAGE_BYTES = 256 * 1024;
const PAGE_CHUNKS = 500;

export async function readTail(db: Database, taskId: string, before?: number): ReturnType<Logs['tail']> {
  const log = db.selectFrom('log_chunks').where('task_id', '=', taskId);
  const sizes = await (before ? log.where('id', '<', before) : log)
    .select(['id', 'bytes'])
    .orderBy('id', 'desc')
    .limit(PAGE_CHUNKS + 1)
    .execute();
  let total = 0;
  const page = sizes.slice(0, PAGE_CHUNKS).filter(({ bytes }, index) => {
    total += bytes;
    return index === 0 || total <= PAGE_BYTES;
  });
  const [first, last] = [page.at(-1)?.id ?? 0, page[0]?.id ?? 0];
  const chunks = await log.select('entries').where('id', '>=', first).where('id', '<=', last).orderBy('id').execute();
  return {
    entries: chunks.flatMap(({ entries }): LogEntry[] => JSON.parse(entries)),
    earlier: page.length < sizes.length ? first : null,
    cursor: last,
  };
}
