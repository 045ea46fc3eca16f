import type { Access } from '../access/index.js';
import type { Accounts } from '../accounts/index.js';
import type { Logger } from '../config/index.js';
import type { Extensions } from '../extensions/index.js';
import type { Inbox } from '../inbox/index.js';
import type { RunPhase } from '../model/index.js';
import type { Repos } from '../repos/index.js';
import type { Settings } from '../settings/index.js';
import type { Database } from '../store/index.js';
import type { Tasks } from '../tasks/index.js';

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
