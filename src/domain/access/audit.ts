import type { AuditEvent } from '../../contract/index.js';
import type { Database } from '../../platform/database/index.js';
import { isoTime } from './credentials.js';

type Entry = Omit<AuditEvent, 'id' | 'at'>;

export async function recordAudit(db: Database, { memberId, actor, action, details }: Entry): Promise<void> {
  const row = { at: Date.now(), member_id: memberId, actor, action, details: JSON.stringify(details) };
  await db.insertInto('audit_events').values(row).execute();
}

export function createAudit(db: Database) {
  return {
    record: (entry: Entry) => recordAudit(db, entry),

    /** It differs after each change. */
    async newestId(): Promise<number> {
      const newest = await db.selectFrom('audit_events').select('id').orderBy('id', 'desc').limit(1).executeTakeFirst();
      return newest?.id ?? 0;
    },

    /** Everyone who has done anything, even if they have left. */
    actors: () => db.selectFrom('audit_events').select(['member_id as id', 'actor as name']).distinct().execute(),

    /** Newest first. */
    async list(limit: number, before?: number): Promise<AuditEvent[]> {
      const newest = db.selectFrom('audit_events').selectAll().orderBy('id', 'desc').limit(limit);
      const rows = await (before ? newest.where('id', '<', before) : newest).execute();
      return rows.map(({ id, at, member_id, actor, action, details }) => ({
        id,
        at: isoTime(at),
        memberId: member_id,
        actor,
        action,
        details: JSON.parse(details),
      }));
    },
  };
}
