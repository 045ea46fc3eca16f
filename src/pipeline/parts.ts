import type { Accounts } from '../accounts/index.js';
import type { Logger } from '../config/index.js';
import type { createExtensions } from '../extensions/index.js';
import type { Git } from '../git/index.js';
import type { Inbox } from '../inbox/index.js';
import type { Logs } from '../logs/index.js';
import { type JobName, PullwrightError } from '../model/index.js';
import type { Repos } from '../repos/index.js';
import type { Runs } from '../runs/index.js';
import type { createSearch } from '../search/index.js';
import type { Redactor } from '../secrets/index.js';
import type { Settings } from '../settings/index.js';
import type { Database, Vault } from '../store/index.js';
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
