import type { ExpressionBuilder, Selectable } from 'kysely';
import { isRunning, isTerminal, PullwrightError, type WorkItem, type WorkItemKind } from '../../contract/index.js';
import { type Database, holdsText, inTransaction, type Tables } from '../../platform/database/index.js';
import type { Scheduler } from '../scheduler/index.js';
import { ensureItem, type ItemAddress, type Task, type Tasks } from '../tasks/index.js';
import { PROGRESS_TOPIC } from './progress.js';
import { statusOf } from './state.js';
import type { ItemKind, ItemStatus } from './types.js';

export const RECONCILE_TOPIC = 'reconcile';

interface ItemFilter extends Partial<Pick<WorkItem, 'kind' | 'state'>> {
  reason?: string;
  agent?: string;
  search?: string;
  repositoryIds?: string[];
  before?: string;
  limit: number;
}

export const noSuchItem = (id: string) => new PullwrightError('not_found', `There is no work item "${id}".`);

/** A race or a pull request of ours is shown as part of the item that it came of. A plan's issue stands by itself. */
export const isPiece = (row: ExpressionBuilder<Tables, 'work_items'>) =>
  row.or([row('parent_id', 'is', null), row('kind', '=', 'issue')]);

/** What people asked for, each with the tasks that attempt it. */
export class WorkItems {
  private readonly kinds = new Map<WorkItemKind, ItemKind>();

  constructor(private readonly parts: { db: Database; tasks: Tasks; scheduler: Scheduler }) {}

  register(kinds: ItemKind[]): void {
    for (const kind of kinds) this.kinds.set(kind.name, kind);
  }

  kindOf(name: WorkItemKind): ItemKind {
    const kind = this.kinds.get(name);
    if (kind) return kind;
    throw new PullwrightError(
      'invalid_config',
      `This process does not know work items of the kind ${name}; upgrade it.`,
    );
  }

  /** Gives the id of the item at this address, which is made where there is none. */
  ensure(trx: Database, item: ItemAddress & { repositoryId: string; title: string }): Promise<string> {
    return ensureItem(trx, item);
  }

  async get(id: string, db = this.parts.db): Promise<WorkItem> {
    const row = await db.selectFrom('work_items').selectAll().where('uid', '=', id).executeTakeFirst();
    if (!row) throw noSuchItem(id);
    return toItem(row);
  }

  async find(repositoryId: string, kind: WorkItemKind, key: string, db = this.parts.db): Promise<WorkItem | null> {
    const at = db.selectFrom('work_items').where((row) => row.and({ repository_id: repositoryId, kind, key }));
    const row = await at.selectAll().executeTakeFirst();
    return row ? toItem(row) : null;
  }

  /** Newest first. Without a kind, only those for which `isPiece`. */
  async list({ repositoryIds, before, limit, kind, state, reason, agent, search }: ItemFilter): Promise<WorkItem[]> {
    const { db } = this.parts;
    if (repositoryIds?.length === 0) return [];
    let query = db.selectFrom('work_items').where((row) => row.and({ kind, state, reason }));
    if (!kind) query = query.where(isPiece);
    if (search) query = query.where(holdsText('title', search));
    if (agent) {
      const worked = db
        .selectFrom('tasks')
        .innerJoin('work_items as own', 'own.uid', 'item_id')
        .where('agent', '=', agent);
      query = query.where((row) =>
        row.or([
          row('uid', 'in', worked.select('own.uid')),
          row('uid', 'in', worked.select('own.parent_id').$castTo<{ parent_id: string }>()),
        ]),
      );
    }
    if (repositoryIds) query = query.where('repository_id', 'in', repositoryIds);
    if (before) query = query.where('id', '<', db.selectFrom('work_items').select('id').where('uid', '=', before));
    return (await query.selectAll().orderBy('id', 'desc').limit(limit).execute()).map(toItem);
  }

  /** Those of a kind that are neither merged nor closed. */
  async open(repositoryId: string, kind: WorkItemKind): Promise<WorkItem[]> {
    const rows = await this.parts.db
      .selectFrom('work_items')
      .selectAll()
      .where((row) => row.and({ repository_id: repositoryId, kind }))
      .where('state', 'in', ['working', 'waiting', 'needs_person', 'done'])
      .execute();
    return rows.map(toItem);
  }

  /** Oldest first. */
  async tasksOf(itemId: string, db = this.parts.db): Promise<Task[]> {
    return (await this.parts.tasks.list({ itemId }, db)).reverse();
  }

  /** Oldest first. */
  async childrenOf(itemId: string, db = this.parts.db): Promise<WorkItem[]> {
    const children = db.selectFrom('work_items').selectAll().where('parent_id', '=', itemId);
    return (await children.orderBy('id').execute()).map(toItem);
  }

  /** When any item last changed. */
  async lastChange(): Promise<number> {
    const newest = this.parts.db.selectFrom('work_items').select('updated_at').orderBy('updated_at', 'desc').limit(1);
    return (await newest.executeTakeFirst())?.updated_at ?? 0;
  }

  /** Those that this item's agent asked for, oldest first. */
  async madeBy(itemId: string): Promise<WorkItem[]> {
    const made = this.parts.db.selectFrom('work_items').selectAll().where('origin_id', '=', itemId);
    return (await made.orderBy('id').execute()).map(toItem);
  }

  async setOrigin(id: string, originId: string): Promise<void> {
    await this.parts.db.updateTable('work_items').set({ origin_id: originId }).where('uid', '=', id).execute();
  }

  /** With `updatedAt`, only if the item has not changed since. */
  async dismiss(uid: string, updatedAt?: number): Promise<void> {
    const item = this.parts.db.updateTable('work_items').where((row) => row.and({ uid, updated_at: updatedAt }));
    await item.set({ dismissed_at: Date.now() }).execute();
  }

  /** Pass the transaction of the change that calls for it. */
  requestReconcile(db: Database, itemId: string): Promise<void> {
    return this.parts.scheduler.schedule(db, RECONCILE_TOPIC, itemId);
  }

  /** The listener for every change of a task. */
  readonly onTaskChange = async (trx: Database, task: Task): Promise<void> => {
    // The later steps of a run are shown by `progressTopic`, since forges limit how often we may write.
    if (task.state === 'preparing' || !isRunning(task.state)) await this.kindOf(task.itemKind).announce?.(trx, task);
    if (task.state === 'preparing' && (task.issueKey ?? task.targetPullNumber) !== null) {
      await this.parts.scheduler.schedule(trx, PROGRESS_TOPIC, task.id);
    }
    if (isTerminal(task.state) || task.state === 'waiting') return this.requestReconcile(trx, task.workItemId);
    if (task.state === 'queued' || task.state === 'preparing') await this.markWorking(trx, task.workItemId);
  };

  /** After a reconcile. In one transaction with the reading, so that a task which starts meanwhile is not missed. */
  storeStatus(id: string, own: ItemStatus | undefined): Promise<void> {
    return inTransaction(this.parts.db, async (trx) => {
      const item = await this.get(id, trx);
      const status = statusOf(await this.tasksOf(id, trx), await this.childrenOf(id, trx), own);
      if (status.state === item.state && status.reason === item.reason) return;
      await trx
        .updateTable('work_items')
        .set({ ...status, dismissed_at: null, updated_at: Date.now() })
        .where('uid', '=', id)
        .execute();
      if (item.parentId) await this.requestReconcile(trx, item.parentId);
    });
  }

  private async markWorking(trx: Database, id: string): Promise<void> {
    const changed = await trx
      .updateTable('work_items')
      .set({ state: 'working', reason: null, dismissed_at: null, updated_at: Date.now() })
      .where('uid', '=', id)
      .where('state', '!=', 'working')
      .returning(['parent_id', 'kind'])
      .executeTakeFirst();
    if (!changed?.parent_id) return;
    // A plan has a state of its own.
    await (changed.kind === 'issue'
      ? this.requestReconcile(trx, changed.parent_id)
      : this.markWorking(trx, changed.parent_id));
  }
}

function toItem(row: Selectable<Tables['work_items']>): WorkItem {
  const { uid: id, kind, key, title, state, reason } = row;
  const times = {
    createdAt: new Date(row.created_at).toISOString(),
    updatedAt: new Date(row.updated_at).toISOString(),
  };
  const links = { parentId: row.parent_id, originId: row.origin_id, ownerId: row.owner_id };
  return {
    id,
    kind,
    repositoryId: row.repository_id,
    key,
    title,
    state,
    reason,
    dismissedAt: row.dismissed_at,
    ...links,
    ...times,
  };
}
