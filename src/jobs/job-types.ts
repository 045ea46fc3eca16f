import { type Environment, variable } from '../config/index.js';
import type { Outbox } from '../outbox/index.js';
import type { JobType } from '../pipeline/index.js';
import type { Redactor } from '../secrets/index.js';
import type { Tasks } from '../tasks/index.js';
import { issueJob } from './issue/job.js';
import { People, peopleVariables } from './shared/people.js';

export const jobsVariables = {
  ...peopleVariables,
  PROPR_PUBLIC_URL: variable.url('The address in links and OAuth callbacks, and an allowed `Host`.'),
};

interface JobParts {
  tasks: Tasks;
  outbox: Outbox;
  environment: Environment;
  redactor: Redactor;
}

export function createJobTypes({ tasks, outbox, environment, redactor }: JobParts): JobType[] {
  const publicUrl = environment.read(jobsVariables).PROPR_PUBLIC_URL?.replace(/\/+$/, '');
  const taskUrl = (id: string) => (publicUrl ? `${publicUrl}/tasks/${encodeURIComponent(id)}` : null);
  return [issueJob({ tasks, outbox, redactor, taskUrl, people: new People(environment) })];
}
