import type { Environment } from '../config/index.js';
import type { Outbox } from '../outbox/index.js';
import type { JobType } from '../pipeline/index.js';
import type { Redactor } from '../secrets/index.js';
import type { Database } from '../store/index.js';
import type { Tasks } from '../tasks/index.js';
import { autoMergeVariables } from './auto-merge/auto-merge.js';
import { issueJob } from './issue/job.js';
import { raceReviewJob } from './race/review-job.js';
import { People, peopleVariables } from './shared/people.js';
import { taskUrlOf, taskUrlVariables } from './shared/task-url.js';

export const jobsVariables = {
  ...peopleVariables,
  ...taskUrlVariables,
  ...autoMergeVariables,
};

interface JobParts {
  db: Database;
  tasks: Tasks;
  outbox: Outbox;
  environment: Environment;
  redactor: Redactor;
}

export function createJobTypes({ db, tasks, outbox, environment, redactor }: JobParts): JobType[] {
  const taskUrl = taskUrlOf(environment);
  return [issueJob({ db, tasks, outbox, redactor, taskUrl, people: new People(environment) }), raceReviewJob(tasks)];
}
