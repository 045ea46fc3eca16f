import type { Environment } from '../config/index.js';
import { gitVariables } from '../git/index.js';
import type { Goals } from '../goals/index.js';
import type { Outbox } from '../outbox/index.js';
import type { JobType } from '../pipeline/index.js';
import type { Plans } from '../plans/index.js';
import type { Redactor } from '../secrets/index.js';
import type { Database, Vault } from '../store/index.js';
import type { Tasks } from '../tasks/index.js';
import { autoMergeVariables } from './auto-merge/auto-merge.js';
import { type AutomationJobParts, automationJob } from './automation/job.js';
import { goalJob } from './goal/job.js';
import { importJob } from './import/job.js';
import { issueJob } from './issue/job.js';
import { planJob } from './plan/job.js';
import { pullJobs } from './pulls/jobs.js';
import { Orders } from './pulls/orders.js';
import { raceReviewJob } from './race/review-job.js';
import { People, peopleVariables } from './shared/people.js';
import { taskUrlOf } from './shared/task-url.js';
import { trialJob } from './trial/job.js';

export const jobsVariables = {
  ...peopleVariables,
  ...autoMergeVariables,
};

interface JobParts extends AutomationJobParts {
  db: Database;
  vault: Vault;
  tasks: Tasks;
  plans: Plans;
  goals: Goals;
  outbox: Outbox;
  environment: Environment;
  redactor: Redactor;
}

export function createJobTypes(parts: JobParts): JobType[] {
  const { db, vault, tasks, plans, goals, outbox, environment, redactor } = parts;
  const shared = { db, tasks, outbox, redactor, taskUrl: taskUrlOf(environment), people: new People(environment) };
  const orders = new Orders({ db, vault, environment });
  return [
    issueJob(shared),
    ...pullJobs({ ...shared, orders, authorEmail: environment.read(gitVariables).PROPR_GIT_EMAIL }),
    raceReviewJob(tasks),
    planJob({ plans }),
    goalJob({ ...shared, goals }),
    importJob(),
    trialJob(db),
    automationJob(parts),
  ];
}
