import type { Selectable } from 'kysely';
import { isRunning, isTerminal, PullwrightError, type WorkItem, type WorkItemKind } from '../../contract/index.js';
import { type Database, inTransaction, type Tables } from '../../platform/database/index.js';
import type { Scheduler } from '../scheduler/index.js';
import { ensureItem, type ItemAddress, type Task, type Tasks } from '../tasks/index.js';
import { PROGRESS_TOPIC } from './progress.js';
import { actionsOf, statusOf } from './state.js';
import type { ItemKind, ItemStatus } from './types.js';

export const RECONCILE_TOPIC = 'reconcile';

interface ItemFilter extends Partial<Pick<WorkItem, 'kind' | 'state'>> {
  repositoryIds?: string[];
  before?: string;
  limit: number;
}

export const noSuchItem = (id: string) => new PullwrightError('not_found', `There is no work item "${id}".`);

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

  /** Newest first. */
  async list({ repositoryIds, before, limit, kind, state }: ItemFilter): Promise<WorkItem[]> {
    const { db } = this.parts;
    if (repositoryIds?.length === 0) return [];
    let query = db.selectFrom('work_items').where((row) => row.and({ kind, state }));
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

  async detail(item: WorkItem) {
    const [tasks, children] = [await this.tasksOf(item.id), await this.childrenOf(item.id)];
    return { ...item, tasks, children, actions: actionsOf(item, tasks, this.kindOf(item.kind).allowsRetry ?? true) };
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
        .set({ ...status, updated_at: Date.now() })
        .where('uid', '=', id)
        .execute();
      if (item.parentId) await this.requestReconcile(trx, item.parentId);
    });
  }

  private async markWorking(trx: Database, id: string): Promise<void> {
    const changed = await trx
      .updateTable('work_items')
      .set({ state: 'working', reason: null, updated_at: Date.now() })
      .where('uid', '=', id)
      .where('state', '!=', 'working')
      .returning('parent_id')
      .executeTakeFirst();
    if (changed?.parent_id) await this.requestReconcile(trx, changed.parent_id);
  }
}

function toItem(row: Selectable<Tables['work_items']>): WorkItem {
  const { uid: id, kind, key, title, state, reason } = row;
  const times = {
    createdAt: new Date(row.created_at).toISOString(),
    updatedAt: new Date(row.updated_at).toISOString(),
  };
  return { id, kind, repositoryId: row.repository_id, key, parentId: row.parent_id, title, state, reason, ...times };
}
