import type { People } from '../../engine/intake/index.js';
import type { Outbox } from '../../engine/outbox/index.js';
import type { TaskUrl } from '../../engine/reports/index.js';
import type { Tasks } from '../../engine/tasks/index.js';
import type { Redactor } from '../../platform/secrets/index.js';
import type { Orders } from './orders.js';

export interface PullJobParts {
  tasks: Tasks;
  outbox: Outbox;
  redactor: Redactor;
  people: People;
  orders: Orders;
  /** Of our commits. */
  authorEmail: string;
  taskUrl: TaskUrl;
}
