import { PullwrightError } from '../../../contract/index.js';
import { downloadLog } from '../rest/download.js';
import { refusedWith } from '../rest/failures.js';
import { cut } from '../rest/markers.js';
import type { Check, PullRequests } from '../types.js';
import { currentPipelines, jobsOf, type Pipeline, pipelinesOn, requestPipelines } from './pipelines.js';
import type { Project } from './project.js';

/** A commit status or a job. A job is a status too, under the same id. */
interface Status {
  id: number;
  name: string;
  status: string;
  ref?: string;
  allow_failure?: boolean;
  description?: string | null;
  failure_reason?: string;
  target_url?: string | null;
  web_url?: string;
  pipeline_id?: number;
}

const MAX_FIELD_LENGTH = 255;
const STATES: Record<string, Check['state']> = {
  success: 'success',
  failed: 'failure',
  canceled: 'cancelled',
  canceling: 'cancelled',
  skipped: 'skipped',
};

/** An optional job holds nothing up, whether it failed or waits for a person. */
function stateOf({ status, allow_failure }: Pick<Status, 'status' | 'allow_failure'>): Check['state'] {
  return allow_failure && ['failed', 'manual'].includes(status) ? 'skipped' : (STATES[status] ?? 'pending');
}

export function gitlabChecks(project: Project): Pick<PullRequests, 'checks' | 'checkLog' | 'setCommitStatus'> {
  const statusesOf = (commit: string) => project.list<Status>('/repository/commits/{commit}/statuses', { commit });

  /**
   * A status joins the commit's newest pipeline or makes one, and GitLab then works out that pipeline's result anew.
   * Alone in it, ours would turn a broken, skipped or missing pipeline into one that passed.
   */
  async function wouldStandForPipeline(commit: string): Promise<boolean> {
    const [newest] = await pipelinesOn(project, commit);
    if (newest?.source === 'external') return false;
    if (newest) return !(await statusesOf(commit)).some(({ pipeline_id }) => pipeline_id === newest.id);
    if ((await project.settings()).only_allow_merge_if_pipeline_succeeds) return true;
    return (await requestPipelines(project, commit)).some(({ source }) => source !== 'external');
  }

  /** A pipeline can fail or wait with no job that we see doing so: a broken file, a child pipeline, a fork. */
  async function unexplained(pipeline: Pipeline, checks: Check[], hasJobs: boolean): Promise<Check[]> {
    const state = stateOf(pipeline);
    const whole = { name: 'pipeline', state, description: '', url: pipeline.web_url, logReference: null };
    if (state === 'success') return [];
    // `[skip ci]` in a commit's message does this, and an issue's title or an agent can put it there.
    if (state === 'skipped') {
      const isAllowed = hasJobs || (await project.settings()).allow_merge_on_skipped_pipeline;
      return isAllowed ? [] : [{ ...whole, state: 'cancelled', description: 'The pipeline was skipped.' }];
    }
    // Only a job explains a wait: callers pass over our own pending status.
    const explains = (check: Check) => check.state === state && (state !== 'pending' || check.logReference !== null);
    return checks.some(explains) ? [] : [whole];
  }

  return {
    async checks(commit) {
      const statuses = await statusesOf(commit);
      const pipelines = await currentPipelines(project, commit);
      const jobsBy = new Map<number, Status[]>();
      for (const id of new Set([...statuses.map((each) => each.pipeline_id), ...pipelines.map((each) => each.id)]))
        if (id) jobsBy.set(id, await jobsOf<Status>(project, id));
      const jobs = new Map([...jobsBy.values()].flat().map((job) => [job.id, job]));
      const inOrder = [...statuses.filter(({ id }) => !jobs.has(id)), ...jobs.values()].sort(
        (one, other) => one.id - other.id,
      );
      // A job is replaced only by a later run of it for the same ref.
      const keyOf = ({ id, ref, name }: Status) => JSON.stringify([jobs.has(id) && ref, name]);
      const checks = [...new Map(inOrder.map((each) => [keyOf(each), each])).values()].map(
        (each): Check => ({
          name: each.name,
          state: stateOf(each),
          description: each.description ?? each.failure_reason ?? '',
          url: each.web_url ?? each.target_url ?? null,
          logReference: jobs.has(each.id) ? String(each.id) : null,
        }),
      );
      for (const pipeline of pipelines)
        checks.push(...(await unexplained(pipeline, checks, Boolean(jobsBy.get(pipeline.id)?.length))));
      return checks;
    },
    checkLog: async ({ logReference }, maxBytes) =>
      logReference && downloadLog(project, `${project.apiUrl}/jobs/${Number(logReference)}/trace`, maxBytes),
    async setCommitStatus(commit, { context, state, description, url }) {
      if (await wouldStandForPipeline(commit)) return;
      try {
        await project.write('POST', '/statuses/{commit}', {
          commit,
          name: context,
          state: state === 'failure' ? 'failed' : state,
          description: cut(description, MAX_FIELD_LENGTH),
          target_url: url && url.length <= MAX_FIELD_LENGTH ? url : undefined,
        });
      } catch (error) {
        if (refusedWith(error, 409))
          throw new PullwrightError('forge_unavailable', "GitLab is updating this commit's status; try again later.");
        // It is pending already.
        if (!refusedWith(error, 400) || !error.detail.includes('Cannot transition status')) throw error;
      }
    },
  };
}
