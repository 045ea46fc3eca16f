import { PullwrightError } from '../../../contract/index.js';
import { downloadLog } from '../rest/download.js';
import { refusedWith, tolerate } from '../rest/failures.js';
import { cut } from '../rest/markers.js';
import type { Check, PullRequests } from '../types.js';
import type { Project } from './project.js';
import type { WireMergeRequest } from './wire.js';

/** A commit status or a job. A job is a status too, under the same id. */
interface Status {
  id: number;
  name: string;
  status: string;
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
  /** A pipeline for merged results runs on another commit, so the head's statuses leave it out. */
  async function headPipelines(commit: string) {
    const pipelines = [];
    const requests = await project.list<WireMergeRequest>('/repository/commits/{commit}/merge_requests', { commit });
    for (const { iid } of requests.filter(({ sha, state }) => sha === commit && state === 'opened')) {
      const { head_pipeline } = await project.get<WireMergeRequest>('/merge_requests/{iid}', { iid });
      if (head_pipeline) pipelines.push(head_pipeline);
    }
    return pipelines;
  }

  /** None where CI is off, or the pipeline is a fork's. */
  const jobsOf = async (pipeline: number) =>
    (await project.list<Status>('/pipelines/{pipeline}/jobs', { pipeline }).catch(tolerate(403, 404))) ?? [];

  return {
    async checks(commit) {
      const statuses = await project.list<Status>('/repository/commits/{commit}/statuses', { commit });
      const pipelines = await headPipelines(commit);
      const jobs: Status[] = [];
      for (const id of new Set([...statuses.map((each) => each.pipeline_id), ...pipelines.map((each) => each.id)]))
        if (id) jobs.push(...(await jobsOf(id)));
      const inOrder = [...statuses, ...jobs].sort((one, other) => one.id - other.id);
      const checks = [...new Map(inOrder.map((each) => [each.name, each])).values()].map(
        (each): Check => ({
          name: each.name,
          state: stateOf(each),
          description: each.description ?? each.failure_reason ?? '',
          url: each.web_url ?? each.target_url ?? null,
          logReference: jobs.includes(each) ? String(each.id) : null,
        }),
      );
      // A pipeline can fail or wait with no job that we see doing so: a broken file, a child pipeline, a fork.
      for (const pipeline of pipelines) {
        const state = stateOf(pipeline);
        if (state === 'success' || state === 'skipped' || checks.some((check) => check.state === state)) continue;
        checks.push({ name: 'pipeline', state, description: '', url: pipeline.web_url, logReference: null });
      }
      return checks;
    },
    checkLog: async ({ logReference }, maxBytes) =>
      logReference && downloadLog(project, `${project.apiUrl}/jobs/${Number(logReference)}/trace`, maxBytes),
    async setCommitStatus(commit, { context, state, description, url }) {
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
