import { hasCode, isTransient, PullwrightError, type RunPhase } from '../../contract/index.js';
import type { Routing } from '../../domain/agent-accounts/index.js';
import { type NewTask, pausedUntil, spentToday, startOfNextDay } from '../../engine/tasks/index.js';
import { type Database, inTransaction } from '../../platform/database/index.js';
import { checkUse, profileRequest } from './checks.js';
import { notify } from './notices.js';
import { definitionOf, moveRun, type RunRow, reconcileRun } from './rows.js';
import { nextRunAt } from './schedule.js';
import type { AutomationParts } from './types.js';

/**
 * Makes the tasks of a run's next phase. Any number of processes may try at once: one does it. It never throws, since
 * the run stays due, and a caller who saw an error would ask for a second one.
 */
export function launch(parts: AutomationParts, run: RunRow): Promise<void> {
  return startOrRefuse(parts, run).catch((error) =>
    parts.logger.error({ err: error, run: run.id }, "An automation's run could not start, and will be tried again"),
  );
}

export async function startOrRefuse(parts: AutomationParts, run: RunRow): Promise<void> {
  try {
    await startPhase(parts, run, run.state === 'report_ready' ? 'action' : 'report');
  } catch (error) {
    if (!(error instanceof PullwrightError) || isTransient(error)) throw error;
    await inTransaction(parts.db, (trx) => refuse(parts, trx, run, error));
  }
}

async function startPhase(parts: AutomationParts, run: RunRow, phase: RunPhase): Promise<void> {
  const { db, access, extensions, tasks } = parts;
  const definition = definitionOf(run);
  const { repositories, routing } = await checkUse(parts, run.owner_id, definition);
  const hold = phase === 'report' && run.trigger !== 'manual' ? await limitOf(parts, routing) : null;
  if (hold) return putOff(db, run, hold);

  const request = profileRequest(run.owner_id, definition, phase);
  const seal = request && (await extensions.sealer(request, routing));
  const owner = await access.members.get(run.owner_id);
  const asked: Omit<NewTask, 'repository' | 'item'> = {
    jobType: 'processAutomation',
    title: `${phase === 'report' ? 'Report' : 'Act'}: ${run.name}`,
    input: { phase },
    ...routing,
    baseBranch: null,
    correlationId: run.correlation_id,
    requestedBy: owner.account?.login,
    overrides: {
      maxCostUsd: definition.maxCostUsd ?? undefined,
      capOnlyLowers: owner.role !== 'administrator',
      networkMode: definition.capabilities.includes('web') ? undefined : 'restricted',
    },
  };
  await inTransaction(db, async (trx) => {
    if (!(await take(trx, run))) return;
    await moveRun(trx, run.id, [run.state], { state: phase === 'report' ? 'queued' : 'acting' });
    const item = { kind: 'automation_run', id: await reconcileRun(parts.workItems, trx, run) } as const;
    for (const repository of repositories) {
      const { task } = await tasks.create({ ...asked, item, repository }, trx);
      await seal?.(trx, task);
    }
  });
}

/** False if another process, or the owner, has moved the run on since it was read. */
async function take(trx: Database, { id, state, due_at }: RunRow): Promise<boolean> {
  const { numUpdatedRows } = await trx
    .updateTable('automation_runs')
    .set({ due_at: null })
    .where((row) => row.and({ id, state, due_at }))
    .executeTakeFirst();
  return numUpdatedRows > 0n;
}

interface Limit {
  until: number;
  cause: string;
}

/** What would keep the tasks waiting. They would then all start together, ahead of what people ask for. */
async function limitOf({ db, accounts, settings }: AutomationParts, routing: Routing): Promise<Limit | null> {
  const profile = await accounts.profile(routing).catch((error) => {
    // Another machine may hold its login.
    if (hasCode(error, 'agent_unavailable')) return null;
    throw error;
  });
  if (!profile) return null;
  const until = await pausedUntil(db, profile.accountKey);
  if (until) return { until, cause: `${profile.alias} is at its usage limit` };
  const budget = (await settings.read()).daily_max_cost_usd;
  const isSpent = profile.billing !== 'subscription' && budget > 0 && (await spentToday(db)) >= budget;
  return isSpent ? { until: startOfNextDay(), cause: 'The daily budget is spent' } : null;
}

function putOff(db: Database, run: RunRow, { until, cause }: Limit): Promise<void> {
  const reason = `${cause} until ${new Date(until).toISOString()}`;
  const next = run.trigger === 'schedule' ? nextRunAt(definitionOf(run)) : null;
  const changes =
    next !== null && next <= until
      ? ({ state: 'skipped', reason: `${reason}, and the next run is due by then.` } as const)
      : ({ state: 'deferred', reason: `${reason}; the run starts then.`, due_at: until } as const);
  return inTransaction(db, async (trx) => {
    if (await take(trx, run)) await moveRun(trx, run.id, [run.state], changes);
  });
}

async function refuse({ inbox }: AutomationParts, trx: Database, run: RunRow, error: PullwrightError): Promise<void> {
  if (!(await take(trx, run))) return;
  // These last until a person acts, and would fill the inbox at every slot.
  const isLasting = run.trigger === 'schedule' && hasCode(error, 'forbidden', 'not_found', 'conflict', 'unknown_agent');
  const paused = isLasting && (await pause(trx, run));
  const reason = paused ? `${error.message} The schedule is paused until you resume it.` : error.message;
  const failed = await moveRun(trx, run.id, [run.state], { state: 'failed', reason });
  if (failed) await notify(inbox, trx, failed, definitionOf(run).repositories[0]);
}

/** Unless the definition was edited since the run began, which may have mended it. */
async function pause(trx: Database, run: RunRow): Promise<boolean> {
  const { numUpdatedRows } = await trx
    .updateTable('automations')
    .set({ definition: JSON.stringify({ ...definitionOf(run), enabled: false }), next_run_at: null })
    .where((row) => row.and({ id: run.automation_id, definition: run.definition ?? '' }))
    .executeTakeFirst();
  return numUpdatedRows > 0n;
}
