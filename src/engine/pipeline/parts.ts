import type { Git } from '../../adapters/git/index.js';
import { type JobName, PullwrightError } from '../../contract/index.js';
import type { Accounts } from '../../domain/agent-accounts/index.js';
import type { createExtensions } from '../../domain/extensions/index.js';
import type { Inbox } from '../../domain/inbox/index.js';
import type { Repos } from '../../domain/repositories/index.js';
import type { createSearch } from '../../domain/search/index.js';
import type { Settings } from '../../domain/settings/index.js';
import type { Logger } from '../../platform/config/index.js';
import type { Database } from '../../platform/database/index.js';
import type { Redactor, Vault } from '../../platform/secrets/index.js';
import type { Logs } from '../logs/index.js';
import type { Runs } from '../runs/index.js';
import type { Claims, Replacements, Tasks } from '../tasks/index.js';
import type { JobType } from './types.js';

export interface PipelineParts {
  db: Database;
  vault: Vault;
  logger: Logger;
  dataDir: string;
  /** Tells this data directory from those of other machines of the instance. */
  machineId: string;
  /** Null when the instance has no other machine. */
  saveIntervalMs: number | null;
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
  claims: Claims;
  replacements: Replacements;
  extensions: ReturnType<typeof createExtensions>;
  search: ReturnType<typeof createSearch>;
  jobTypes: JobType[];
}

export function jobTypeNamed(jobTypes: JobType[], name: JobName): JobType {
  const jobType = jobTypes.find((candidate) => candidate.name === name);
  if (jobType) return jobType;
  throw new PullwrightError('invalid_config', `This worker does not know the job type ${name}; upgrade it.`);
}
