import { isOpenRun, type RunState } from '../../contract/index.js';
import type { ItemKind, ItemStatus } from '../../engine/work-items/index.js';
import { startOrRefuse } from './launch.js';
import type { Phases } from './phases.js';
import type { AutomationParts } from './types.js';

const statuses: Partial<Record<RunState, ItemStatus>> = {
  deferred: { state: 'waiting', reason: 'deferred' },
  awaiting_approval: { state: 'needs_person', reason: 'approval' },
  completed: { state: 'done', reason: null },
  failed: { state: 'needs_person', reason: 'failed' },
};

function statusOfRun(state: RunState): ItemStatus {
  return (
    statuses[state] ?? (isOpenRun(state) ? { state: 'working', reason: null } : { state: 'closed', reason: state })
  );
}

export function automationRunKind(parts: AutomationParts, phases: Phases): ItemKind {
  const read = (correlationId: string) =>
    parts.db.selectFrom('automation_runs').selectAll().where('correlation_id', '=', correlationId).executeTakeFirst();
  return {
    name: 'automation_run',

    announce: (trx, task) => phases.noteStart(trx, task),

    /** Concludes a phase whose tasks have ended, and starts the next when it is due. */
    async reconcile({ key }) {
      await phases.conclude(key);
      const due = await read(key);
      if (due && due.due_at !== null && due.due_at <= Date.now()) await startOrRefuse(parts, due);
      const run = await read(key);
      return { status: statusOfRun(run?.state ?? 'cancelled'), againAt: run?.due_at ?? undefined };
    },
  };
}
