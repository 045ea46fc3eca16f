import type { Outbox } from '../../outbox/index.js';
import type { Redactor } from '../../secrets/index.js';
import type { Tasks } from '../../tasks/index.js';
import type { TaskUrl } from '../shared/format.js';
import type { People } from '../shared/people.js';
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
