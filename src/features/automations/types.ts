import type { RunPhase } from '../../contract/index.js';
import type { Access } from '../../domain/access/index.js';
import type { Accounts } from '../../domain/agent-accounts/index.js';
import type { Extensions } from '../../domain/extensions/index.js';
import type { Inbox } from '../../domain/inbox/index.js';
import type { Repos } from '../../domain/repositories/index.js';
import type { Settings } from '../../domain/settings/index.js';
import type { Scheduler } from '../../engine/scheduler/index.js';
import type { Tasks } from '../../engine/tasks/index.js';
import type { WorkItems } from '../../engine/work-items/index.js';
import type { Logger } from '../../platform/config/index.js';
import type { Database } from '../../platform/database/index.js';

export interface AutomationParts {
  db: Database;
  logger: Logger;
  access: Access;
  accounts: Accounts;
  extensions: Extensions;
  inbox: Inbox;
  repos: Repos;
  settings: Settings;
  tasks: Tasks;
  workItems: WorkItems;
  scheduler: Scheduler;
}

/** What one task's agent may do through the service's own MCP server: less than its owner, in its repository alone. */
export interface ToolGrant {
  taskId: string;
  ownerId: string;
  phase: RunPhase;
  maxCostUsd: number | null;
}

/** On the task's timeline, for each change that its agent asked for and got. */
export const ACTED_EVENT = 'automation.acted';
