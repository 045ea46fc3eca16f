import { refusedWith, tolerate } from '../rest/failures.js';
import type { Project } from './project.js';
import type { WireMergeRequest } from './wire.js';

export interface Pipeline {
  id: number;
  sha: string;
  ref: string;
  status: string;
  /** `external` for one that GitLab made only to hold commit statuses. */
  source: string;
  web_url: string;
}

const MERGED_RESULTS = /^refs\/merge-requests\/\d+\/merge$/;

/** Newest first. A refusal means that there are none only where CI is off. */
async function listed(project: Project, path: string, parameters: Record<string, unknown>): Promise<Pipeline[]> {
  try {
    return (await project.list<Pipeline>(path, parameters)).sort((one, other) => other.id - one.id);
  } catch (error) {
    if (refusedWith(error, 403) && (await project.settings()).builds_access_level === 'disabled') return [];
    throw error;
  }
}

/** Those that ran on this very commit, newest first. */
export const pipelinesOn = (project: Project, sha: string) => listed(project, '/pipelines', { sha });

/**
 * Those that test the commit in a merge request, yet ran on a merge of it or in a fork. `head_pipeline` will not do: it
 * may still be that of the last push, and any commit status can put a pipeline of its own there.
 */
export async function requestPipelines(project: Project, commit: string): Promise<Pipeline[]> {
  const found = [];
  const requests = await project.list<WireMergeRequest>('/repository/commits/{commit}/merge_requests', { commit });
  for (const { iid } of requests.filter(({ sha, state }) => sha === commit && state === 'opened')) {
    const all = await listed(project, '/merge_requests/{iid}/pipelines', { iid });
    found.push(...all.filter(({ sha }) => sha === commit));
    const merged = all.find(({ ref }) => MERGED_RESULTS.test(ref));
    if (!merged) continue;
    const merge = await project.find<{ parent_ids: string[] }>('/repository/commits/{sha}', { sha: merged.sha });
    if (!merge || merge.parent_ids.includes(commit)) found.push(merged);
  }
  return found;
}

/** The newest of each ref: a branch's pipeline and a merge request's may run different things under the same names. */
export async function currentPipelines(project: Project, commit: string): Promise<Pipeline[]> {
  const all = [...(await pipelinesOn(project, commit)), ...(await requestPipelines(project, commit))];
  const oldestFirst = all.filter(({ source }) => source !== 'external').sort((one, other) => one.id - other.id);
  return [...new Map(oldestFirst.map((pipeline) => [pipeline.ref, pipeline])).values()];
}

/** None where CI is off, or the pipeline is a fork's. */
export const jobsOf = async <Job>(project: Project, pipeline: number) =>
  (await project.list<Job>('/pipelines/{pipeline}/jobs', { pipeline }).catch(tolerate(403, 404))) ?? [];
