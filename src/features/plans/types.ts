import type { Inbox } from '../../domain/inbox/index.js';
import type { Repos } from '../../domain/repositories/index.js';
import type { Holds } from '../../engine/holds/index.js';
import type { Tasks } from '../../engine/tasks/index.js';
import type { WorkItems } from '../../engine/work-items/index.js';
import type { Environment } from '../../platform/config/index.js';
import type { Database } from '../../platform/database/index.js';
import type { Redactor } from '../../platform/secrets/index.js';

export interface PlanParts {
  db: Database;
  tasks: Tasks;
  repos: Repos;
  inbox: Inbox;
  workItems: WorkItems;
  holds: Holds;
  redactor: Redactor;
  environment: Environment;
}
