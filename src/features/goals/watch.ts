import type { Settings } from '../../domain/settings/index.js';
import type { Tasks } from '../../engine/tasks/index.js';
import type { Database } from '../../platform/database/index.js';
import type { GoalSessions } from './sessions.js';

const DAY_MS = 86_400_000;

/** Wakes goals whose wait would outlast their deadline, so that they stop on time, and drops old sessions. */
export async function tendGoals(
  { db, tasks, settings }: { db: Database; tasks: Tasks; settings: Settings },
  sessions: GoalSessions,
): Promise<void> {
  for (const { id, correlationId, waitReason } of await tasks.list({ jobType: 'processGoal', states: ['waiting'] })) {
    const overdue = await db
      .selectFrom('goals')
      .select('id')
      .where('correlation_id', '=', correlationId)
      .where('deadline_at', '<=', Date.now())
      .executeTakeFirst();
    if (overdue && waitReason) await tasks.wake(waitReason, id);
  }
  await sessions.forgetOlderThan(Date.now() - (await settings.read()).log_retention_days * DAY_MS);
}
