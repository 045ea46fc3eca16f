import type { Accounts } from '../accounts/index.js';
import type { Environment, Logger } from '../config/index.js';
import type { Forges } from '../forge/index.js';
import type { Git } from '../git/index.js';
import type { Inbox } from '../inbox/index.js';
import type { Orders, People } from '../jobs/index.js';
import type { Outbox } from '../outbox/index.js';
import type { Repos } from '../repos/index.js';
import type { Redactor } from '../secrets/index.js';
import type { Settings } from '../settings/index.js';
import type { Database } from '../store/index.js';
import type { Tasks } from '../tasks/index.js';

export interface IntakeParts {
  db: Database;
  environment: Environment;
  logger: Logger;
  tasks: Tasks;
  repos: Repos;
  forges: Forges;
  accounts: Accounts;
  outbox: Outbox;
  inbox: Inbox;
  git: Git;
  settings: Settings;
  redactor: Redactor;
  orders: Orders;
  people: People;
  triggers: string[];
}

/** The columns that name an issue in intake's tables. */
export interface IssueKey {
  repository_id: string;
  number: number;
}
