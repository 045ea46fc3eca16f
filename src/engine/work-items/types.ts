import type { WorkItem, WorkItemKind } from '../../contract/index.js';
import type { Database } from '../../platform/database/index.js';
import type { JobRun } from '../scheduler/index.js';
import type { Task } from '../tasks/index.js';

export type ItemStatus = Pick<WorkItem, 'state' | 'reason'>;

export interface Reconciled {
  /** Where the item stands while none of its tasks is under way. Without it, its last task or child says. */
  status?: ItemStatus;
  /** When to reconcile it again, for what no task or request will tell of. */
  againAt?: number;
}

/** What a feature knows about one kind of work item. */
export interface ItemKind {
  name: WorkItemKind;
  /**
   * Reads the present state and does what comes next. It runs when one of the item's tasks ends or waits, when a child
   * has changed, and on request. It may run any number of times, in one process at a time.
   */
  reconcile(item: WorkItem, run: JobRun): Promise<Reconciled>;
  /** In the transaction of each change to one of its tasks: puts what the forge should show into the outbox. */
  announce?(trx: Database, task: Task): Promise<void>;
}
