import { gitVariables } from '../../adapters/git/index.js';
import { People, peopleVariables } from '../../engine/intake/index.js';
import type { Outbox } from '../../engine/outbox/index.js';
import type { JobType } from '../../engine/pipeline/index.js';
import { taskUrlOf } from '../../engine/reports/index.js';
import type { Tasks } from '../../engine/tasks/index.js';
import { type AutomationJobParts, automationJob } from '../../features/automations/index.js';
import { trialJob } from '../../features/checks/index.js';
import { type Goals, goalJob } from '../../features/goals/index.js';
import { importJob } from '../../features/imports/index.js';
import { issueJob } from '../../features/issues/index.js';
import { type Plans, planJob } from '../../features/plans/index.js';
import { autoMergeVariables, Orders, pullJobs } from '../../features/pull-requests/index.js';
import { raceReviewJob } from '../../features/races/index.js';
import type { Environment } from '../../platform/config/index.js';
import type { Database } from '../../platform/database/index.js';
import type { Redactor, Vault } from '../../platform/secrets/index.js';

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
