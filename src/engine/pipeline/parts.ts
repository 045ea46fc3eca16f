import type { Git } from '../../adapters/git/index.js';
import type { Sandboxes } from '../../adapters/sandboxes/index.js';
import type { Accounts } from '../../domain/agent-accounts/index.js';
import type { createExtensions } from '../../domain/extensions/index.js';
import type { Inbox } from '../../domain/inbox/index.js';
import type { Notes } from '../../domain/notes/index.js';
import type { Repos } from '../../domain/repositories/index.js';
import type { createSearch } from '../../domain/search/index.js';
import type { Settings } from '../../domain/settings/index.js';
import type { Logger } from '../../platform/config/index.js';
import type { Database } from '../../platform/database/index.js';
import type { Redactor, Vault } from '../../platform/secrets/index.js';
import type { Artifacts } from '../artifacts/index.js';
import type { Messages } from '../conversation/index.js';
import type { Holds } from '../holds/index.js';
import type { Logs } from '../logs/index.js';
import type { Queue } from '../queue/index.js';
import type { Runs } from '../runs/index.js';
import type { Replacements, TaskLeases, Tasks } from '../tasks/index.js';
import type { JobType } from './job.js';

export interface PipelineParts {
  db: Database;
  vault: Vault;
  logger: Logger;
  dataDir: string;
  /** Tells this data directory from those of other machines of the instance. */
  machineId: string;
  /** Null when the instance has no other machine. */
  saveIntervalMs: number | null;
  /** How long a task waits for the machine that has its files. */
  machineWaitMs: number;
  /** A new redactor that knows every secret of the instance as it is now. */
  currentSecrets(): Promise<Redactor>;
  settings: Settings;
  accounts: Accounts;
  repos: Repos;
  git: Git;
  runs: Runs;
  logs: Logs;
  inbox: Inbox;
  tasks: Tasks;
  leases: TaskLeases;
  queue: Queue;
  holds: Holds;
  artifacts: Artifacts;
  messages: Messages;
  notes: Notes;
  sandboxes: Sandboxes;
  replacements: Replacements;
  extensions: ReturnType<typeof createExtensions>;
  search: ReturnType<typeof createSearch>;
  jobTypes: JobType[];
}
