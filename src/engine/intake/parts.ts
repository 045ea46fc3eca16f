import type { Forges } from '../../adapters/forges/index.js';
import type { Git } from '../../adapters/git/index.js';
import type { Accounts } from '../../domain/agent-accounts/index.js';
import type { Notes } from '../../domain/notes/index.js';
import type { Repos } from '../../domain/repositories/index.js';
import type { Settings } from '../../domain/settings/index.js';
import type { Environment, Logger } from '../../platform/config/index.js';
import type { Database } from '../../platform/database/index.js';
import type { Redactor } from '../../platform/secrets/index.js';
import type { Messages } from '../conversation/index.js';
import type { Outbox } from '../outbox/index.js';
import type { Scheduler } from '../scheduler/index.js';
import type { Tasks } from '../tasks/index.js';
import type { WorkItems } from '../work-items/index.js';
import type { People } from './people.js';

/** What it takes to compare a forge or a tracker with what is stored, and start what follows. */
export interface IntakeParts {
  db: Database;
  environment: Environment;
  logger: Logger;
  tasks: Tasks;
  workItems: WorkItems;
  scheduler: Scheduler;
  repos: Repos;
  forges: Forges;
  accounts: Accounts;
  outbox: Outbox;
  git: Git;
  settings: Settings;
  redactor: Redactor;
  people: People;
  messages: Messages;
  notes: Notes;
  triggers: string[];
}
