import { tolerate } from '../rest/failures.js';
import type { Scope } from '../rest/scope.js';

interface Job {
  id: number;
  name: string;
  conclusion: string | null;
  html_url: string | null;
}

export interface CheckRun extends Job {
  app: { slug?: string } | null;
  check_suite?: { id: number } | null;
  output?: { title: string | null; summary: string | null };
}

interface WorkflowRun extends Omit<Job, 'name'> {
  name?: string | null;
  workflow_id: number;
  check_suite_id: number;
  event: string;
}

/** A commit's current check runs. Null when the credentials may read neither Checks nor Actions. */
export async function checkRunsOf(scope: Scope, ref: string): Promise<CheckRun[] | null> {
  // No fine-grained token can be given the Checks permission.
  const listed = await scope
    .list<CheckRun>('/commits/{ref}/check-runs', { ref, filter: 'latest' }, 'check_runs')
    .catch(tolerate(403));
  if (listed && !mayHoldSuperseded(listed)) return listed;
  // 404: an Enterprise Server with Actions switched off.
  const workflowRuns = await scope
    .list<WorkflowRun>('/actions/runs', { head_sha: ref }, 'workflow_runs')
    .catch(tolerate(403, 404));
  if (!workflowRuns) return listed;
  const jobs = listed ?? (await jobsOf(scope, workflowRuns));
  // A run that is still queued, or that could not start, has no job yet to speak for it.
  const jobless = workflowRuns
    .filter((run) => !jobs.some((job) => job.check_suite?.id === run.check_suite_id))
    .map((run) => ({ ...run, name: run.name ?? 'Workflow', app: null, check_suite: { id: run.check_suite_id } }));
  return withoutSuperseded([...jobs, ...jobless], workflowRuns);
}

const mayHoldSuperseded = (runs: CheckRun[]) =>
  runs.some(({ conclusion }) => conclusion === 'cancelled') || new Set(runs.map(({ name }) => name)).size < runs.length;

async function jobsOf(scope: Scope, workflowRuns: WorkflowRun[]): Promise<CheckRun[]> {
  const all: CheckRun[] = [];
  for (const { id, check_suite_id } of workflowRuns) {
    const jobs = await scope.list<Job>('/actions/runs/{run_id}/jobs', { run_id: id, filter: 'latest' }, 'jobs');
    all.push(...jobs.map((job) => ({ ...job, app: { slug: 'github-actions' }, check_suite: { id: check_suite_id } })));
  }
  return all;
}

/**
 * `filter=latest` holds within one check suite, and each run of a workflow has its own. A later run of the workflow
 * replaces a cancelled job. Any other job gives way only to the same job, run again for the same kind of event.
 */
function withoutSuperseded(jobs: CheckRun[], workflowRuns: WorkflowRun[]): CheckRun[] {
  const runOf = (job: CheckRun) => workflowRuns.find((run) => run.check_suite_id === job.check_suite?.id);
  return jobs.filter((job) => {
    const run = runOf(job);
    if (!run) return true;
    const later = workflowRuns.filter((other) => other.workflow_id === run.workflow_id && other.id > run.id);
    if (job.conclusion === 'cancelled') return later.every(({ conclusion }) => conclusion === 'skipped');
    const repeats = jobs.filter((other) => other.name === job.name && other.conclusion !== 'skipped');
    return !repeats.map(runOf).some((other) => other && later.includes(other) && other.event === run.event);
  });
}
