import type { Forges } from '../../adapters/forges/index.js';
import type { Git } from '../../adapters/git/index.js';
import type { Accounts } from '../../domain/agent-accounts/index.js';
import type { Inbox } from '../../domain/inbox/index.js';
import type { Repos } from '../../domain/repositories/index.js';
import type { Settings } from '../../domain/settings/index.js';
import type { People } from '../../engine/intake/index.js';
import type { Outbox } from '../../engine/outbox/index.js';
import type { Tasks } from '../../engine/tasks/index.js';
import type { Environment, Logger } from '../../platform/config/index.js';
import type { Database } from '../../platform/database/index.js';
import type { Redactor } from '../../platform/secrets/index.js';
import type { Orders } from '../pull-requests/index.js';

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
