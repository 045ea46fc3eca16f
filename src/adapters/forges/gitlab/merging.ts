import { refusedWith } from '../rest/failures.js';
import type { MergeOutcome, PullRequests } from '../types.js';
import type { Project } from './project.js';
import type { WireMergeRequest } from './wire.js';

const UNCHECKED = ['checking', 'unchecked', 'preparing'];
const NO_RIGHT = "GITLAB_TOKEN's role may not merge into this branch.";
/** By `detailed_merge_status`. */
const REASONS: Record<string, string> = {
  not_approved: 'The approval rules are not met yet.',
  requested_changes: 'A reviewer has requested changes.',
  ci_must_pass: 'A pipeline must succeed first.',
  ci_still_running: 'The pipeline is still running.',
  discussions_not_resolved: 'All threads must be resolved first.',
  draft_status: 'It is a draft.',
  conflict: 'It conflicts with its target branch.',
  need_rebase: 'The project wants it rebased first.',
};

/** Null when nothing stands in the way. */
function outcomeOf(request: WireMergeRequest, commit: string): MergeOutcome | null {
  const { state, detailed_merge_status: status } = request;
  if (request.sha !== commit) return { status: 'head_moved' };
  if (state === 'merged' || state === 'closed') return { status: state };
  if (state === 'locked') return { status: 'waiting', reason: 'GitLab is merging it.' };
  if (status !== 'mergeable')
    return { status: 'waiting', reason: REASONS[status] ?? `GitLab says: ${status.replaceAll('_', ' ')}.` };
  return request.user?.can_merge === false ? { status: 'waiting', reason: NO_RIGHT } : null;
}

export function gitlabMerging(project: Project): Pick<PullRequests, 'mergeability' | 'merge'> {
  const get = (iid: number) => project.get<WireMergeRequest>('/merge_requests/{iid}', { iid });

  async function joinTrain(request: { iid: number; sha: string; squash: boolean }): Promise<MergeOutcome> {
    const path = '/merge_trains/merge_requests/{iid}';
    if (!(await project.find(path, { iid: request.iid }))) await project.write('POST', path, request);
    return { status: 'queued' };
  }

  return {
    async mergeability(iid) {
      const { has_conflicts, detailed_merge_status } = await get(iid);
      if (UNCHECKED.includes(detailed_merge_status)) return 'unknown';
      return has_conflicts ? 'conflicting' : 'clean';
    },
    async merge(iid, { commit, method }) {
      const outcome = outcomeOf(await get(iid), commit);
      if (outcome) return outcome;
      // Whether there is a merge commit is the project's setting; a request can only ask to squash.
      const request = { iid, sha: commit, squash: method === 'squash' };
      try {
        // A plain merge would pass the train by.
        if ((await project.settings()).merge_trains_enabled) return await joinTrain(request);
        const merged = await project.write<WireMergeRequest>('PUT', '/merge_requests/{iid}/merge', request);
        return { status: merged.state === 'merged' ? 'merged' : 'queued' };
      } catch (error) {
        // 401 is also its answer to one who may not merge. If the token is at fault, the read below throws.
        if (!refusedWith(error, 400, 401, 405, 406, 409, 422)) throw error;
        const reason = error.status === 401 ? NO_RIGHT : `${error.detail}.`;
        return outcomeOf(await get(iid), commit) ?? { status: 'waiting', reason };
      }
    },
  };
}
