import { randomUUID } from 'node:crypto';
import type { Replay } from '../../contract/index.js';
import { digest } from '../../engine/proof/index.js';
import { isRemoved, isUnderWay, type Tasks } from '../../engine/tasks/index.js';
import type { ItemKind, ItemStatus, WorkItems } from '../../engine/work-items/index.js';
import { type Database, inTransaction } from '../../platform/database/index.js';
import { advance, cacheKeyOf } from './advance.js';
import { makePlan, type PlanParts, type ReplayRequest } from './plan.js';
import { type Plan, readReplay, readResults, type StoredReplay, spentBy, toReplay } from './store.js';
import { viewOf } from './view.js';

/** Unpinned dependencies and the calendar change a result without any commit. */
const MAX_CACHE_AGE_MS = 30 * 86_400_000;

/** None needs a person: a replay is asked for, and read, on its own page. */
const statuses: Record<StoredReplay['state'], ItemStatus> = {
  running: { state: 'working', reason: null },
  stopped: { state: 'closed', reason: 'cancelled' },
  capped: { state: 'done', reason: null },
  done: { state: 'done', reason: null },
};

/** A checked request, of which nothing is stored yet. */
interface Proposed {
  request: ReplayRequest;
  key: string;
  plan: Plan;
  capUsd: number;
  /** The unfinished replay that it continues, and what that has spent. */
  earlier: StoredReplay | null;
  spentUsd: number;
}

export class Replays {
  constructor(private readonly parts: PlanParts & { db: Database; tasks: Tasks; workItems: WorkItems }) {}

  readonly kind: ItemKind = {
    name: 'replay',
    reconcile: ({ key }) =>
      inTransaction(this.parts.db, async (trx) => {
        const replay = await readReplay(trx, key);
        const isGone =
          replay.state === 'running' && !replay.reserved_for && (await isRemoved(trx, replay.repository_id));
        const state = isGone ? 'stopped' : await advance(trx, this.parts.tasks, replay);
        if (state !== replay.state) await trx.updateTable('replays').set({ state }).where('id', '=', key).execute();
        return { status: statuses[state] };
      }),
  };

  async propose(request: ReplayRequest): Promise<Proposed> {
    const { db, workItems } = this.parts;
    const { plan, capUsd } = await makePlan(this.parts, request);
    const { conditions, branch, commitLimit, entrants, commits } = plan;
    const key = digest([conditions, branch, commitLimit, entrants, Boolean(request.reservedFor)]);
    const same = db.selectFrom('replays').selectAll().where('request', '=', key);
    const row = await same.orderBy('created_at', 'desc').limit(1).executeTakeFirst();
    const last = row && row.state !== 'done' ? toReplay(row) : null;
    // Paid results are worth finishing on the commits that they began with. Checks are cached anyway.
    const isWorthFinishing = entrants.length > 0 && (last?.state !== 'capped' || capUsd > last.max_cost_usd);
    if (!last || !(isWorthFinishing || last.plan.commits[0]?.commit === commits[0]?.commit)) {
      return { request, key, plan, capUsd, earlier: null, spentUsd: 0 };
    }
    const spentUsd = spentBy(await workItems.tasksOf(last.item_id));
    return { request, key, plan: last.plan, capUsd, earlier: last, spentUsd };
  }

  start(proposed: Proposed): Promise<{ id: string; itemId: string }> {
    const { db, workItems } = this.parts;
    return inTransaction(db, async (trx) => {
      const { earlier } = proposed;
      const started = earlier ? await this.resume(trx, earlier.id, proposed) : await this.create(trx, proposed);
      await workItems.requestReconcile(trx, started.itemId);
      return started;
    });
  }

  stop(id: string): Promise<void> {
    return inTransaction(this.parts.db, async (trx) => {
      const replay = await readReplay(trx, id);
      if (replay.state !== 'running') return;
      await trx.updateTable('replays').set({ state: 'stopped' }).where('id', '=', id).execute();
      await this.cancelTasks(trx, replay);
      await this.parts.workItems.requestReconcile(trx, replay.item_id);
    });
  }

  async view(id: string): Promise<Replay> {
    const { db, workItems } = this.parts;
    const replay = await readReplay(db, id);
    return viewOf(replay, await workItems.tasksOf(replay.item_id), await readResults(db, id));
  }

  /** The worker of the command that runs it. */
  async workerOf(id: string): Promise<string | null> {
    return (await readReplay(this.parts.db, id)).reserved_for;
  }

  private async create(trx: Database, { request, key, plan, capUsd }: Proposed) {
    const id = randomUUID();
    const repositoryId = request.repository.id;
    const names = plan.entrants.map(({ name }) => name).join(', ');
    const title = names ? `Replay the history with ${names}` : 'Find commits to replay';
    const itemId = await this.parts.workItems.ensure(trx, { kind: 'replay', key: id, repositoryId, title });
    await trx
      .insertInto('replays')
      .values({
        ...{ id, repository_id: repositoryId, item_id: itemId, request: key, plan: JSON.stringify(plan) },
        ...{ max_cost_usd: capUsd, state: 'running', round: 0, created_at: Date.now() },
        ...{ reserved_for: request.reservedFor, requested_by: request.requestedBy },
      })
      .execute();
    for (const { commit } of plan.commits.filter(({ reason }) => !reason)) {
      const cached = await trx
        .selectFrom('replay_steps')
        .selectAll()
        .where('cache_key', '=', cacheKeyOf(plan, commit))
        .where('created_at', '>', Date.now() - MAX_CACHE_AGE_MS)
        .limit(1)
        .executeTakeFirst();
      if (cached)
        await trx
          .insertInto('replay_steps')
          .values({ ...cached, replay_id: id, cache_key: null })
          .execute();
    }
    return { id, itemId };
  }

  /** A command takes over from one that was killed, or that still runs. What was cut off or failed is tried again. */
  private async resume(trx: Database, id: string, { request, capUsd }: Proposed) {
    const replay = await readReplay(trx, id);
    const started = { id, itemId: replay.item_id };
    const isUnchanged = !request.reservedFor && capUsd === replay.max_cost_usd;
    if (replay.state === 'running' && isUnchanged) return started;
    await this.cancelTasks(trx, replay);
    const results = await readResults(trx, id);
    for (const { commit } of capUsd > replay.max_cost_usd ? replay.plan.commits : []) {
      for (const entrant of replay.plan.entrants.keys()) {
        if (results.attempt(commit, entrant)?.result !== 'cut_off') continue;
        await trx
          .deleteFrom('replay_steps')
          .where((row) => row.and({ replay_id: id, commit_id: commit, entrant }))
          .execute();
      }
    }
    await trx
      .updateTable('replays')
      .set({ state: 'running', round: replay.round + 1, max_cost_usd: capUsd, reserved_for: request.reservedFor })
      .where('id', '=', id)
      .execute();
    return started;
  }

  private async cancelTasks(trx: Database, { item_id }: StoredReplay): Promise<void> {
    const { workItems, tasks } = this.parts;
    for (const { id } of (await workItems.tasksOf(item_id, trx)).filter(isUnderWay)) {
      await tasks.cancel(id, 'cancelled_by_user', trx);
    }
  }
}
