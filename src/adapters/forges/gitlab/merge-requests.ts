import { refusedWith, tolerate } from '../rest/failures.js';
import { cut } from '../rest/markers.js';
import type { PullRequest, PullRequestDraft, PullRequests } from '../types.js';
import { gitlabChecks } from './checks.js';
import { unifiedDiff } from './diffs.js';
import { gitlabMerging } from './merging.js';
import { gitlabDiscussions } from './notes.js';
import type { Project } from './project.js';
import { gitlabReviews } from './reviews.js';
import { brokenRules } from './rules.js';
import { bodyOf, MAX_TITLE_LENGTH } from './text.js';
import { gitlabFiles } from './uploads.js';
import { toThread, type WireMergeRequest, type WireProject } from './wire.js';

/** On GitLab a draft is a title that starts like this. */
const DRAFT_PREFIX = /^(?:\s*(?:draft:|\[draft\]|\(draft\)))+\s*/i;
const ONE = '/merge_requests/{iid}';

const isFromFork = (request: WireMergeRequest) => request.source_project_id !== request.target_project_id;
/** It is `locked` while GitLab merges it. */
const isOpen = ({ state }: WireMergeRequest) => state === 'opened' || state === 'locked';

export function gitlabMergeRequests(project: Project): PullRequests {
  const discussions = gitlabDiscussions(project, 'merge_requests');
  const list = (filter: object) =>
    project.list<WireMergeRequest>('/merge_requests', { ...filter, order_by: 'created_at', sort: 'asc' });

  async function forkOf({ source_project_id: source, allow_collaboration }: WireMergeRequest) {
    const fork = source ? await project.api.find<WireProject>('/projects/{source}', { source }) : null;
    return { remote: fork && project.remote(fork.path_with_namespace), canPush: Boolean(fork && allow_collaboration) };
  }

  async function read(request: WireMergeRequest): Promise<PullRequest> {
    return {
      ...toThread(request),
      number: request.iid,
      title: request.title.replace(DRAFT_PREFIX, ''),
      state: isOpen(request) ? 'open' : request.state === 'merged' ? 'merged' : 'closed',
      mergedAt: request.merged_at ? Date.parse(request.merged_at) : null,
      draft: request.draft,
      baseBranch: request.target_branch,
      headBranch: request.source_branch,
      headCommit: request.sha ?? '',
      fork: isFromFork(request) ? await forkOf(request) : null,
    };
  }

  async function ensure(draft: PullRequestDraft, mayRetry = true): Promise<WireMergeRequest> {
    const branches = { source_branch: draft.headBranch, target_branch: draft.baseBranch };
    const title = cut(`${draft.draft ? 'Draft: ' : ''}${draft.title.replace(DRAFT_PREFIX, '')}`, MAX_TITLE_LENGTH);
    const text = { title, description: bodyOf(draft.body) };
    const ours = (await list({ state: 'all', source_branch: draft.headBranch })).filter((each) => !isFromFork(each));
    const found = ours.find(isOpen) ?? ours.findLast(({ target_branch }) => target_branch === draft.baseBranch);
    if (found && (!isOpen(found) || (found.title === title && (found.description ?? '') === text.description)))
      return found;
    if (found) return project.write('PUT', ONE, { iid: found.iid, ...text });
    try {
      return await project.write('POST', '/merge_requests', { ...branches, ...text });
    } catch (error) {
      if (mayRetry && refusedWith(error, 409)) return ensure(draft, false);
      throw error;
    }
  }

  return {
    ...discussions,
    ...gitlabReviews(project),
    ...gitlabFiles(project, discussions),
    ...gitlabChecks(project),
    ...gitlabMerging(project),
    brokenRules: (push) => brokenRules(project, push),
    diff: (iid, maxBytes) => unifiedDiff(project, iid, maxBytes),
    ensure: (draft) => project.withLock(`pull ${draft.headBranch}`, async () => read(await ensure(draft))),
    async close(iid) {
      await project.write('PUT', ONE, { iid, state_event: 'close' });
    },
    async listOpen() {
      const open = [];
      for (const request of await list({ state: 'opened' })) open.push(await read(request));
      return open;
    },
    async get(iid) {
      const request = await project.find<WireMergeRequest>(ONE, { iid });
      return request && read(request);
    },
    async requestReview(iid, login) {
      const [request, user] = [await project.get<WireMergeRequest>(ONE, { iid }), await project.userNamed(login)];
      const asked = (request.reviewers ?? []).map(({ id }) => id);
      if (!user || user.id === request.author?.id || asked.includes(Number(user.id))) return;
      // The list replaces the earlier one.
      await project.write('PUT', ONE, { iid, reviewer_ids: [...asked, user.id] }).catch(tolerate(400, 422));
    },
  };
}
