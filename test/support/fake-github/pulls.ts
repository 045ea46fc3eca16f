import { type Account, checkLength, fail, invalid, notFound, now, type Repo } from './state.js';

export const pullOf = (repo: Repo, number: number | string) =>
  repo.issue(number).pull ? repo.issue(number) : notFound();

/** An open one follows its branch. */
export function headOf(repo: Repo, { state, pull }) {
  if (state === 'open') pull.sha = repo.head(pull.head) ?? pull.sha;
  return pull.sha;
}

export const mergedTree = (repo: Repo, issue) =>
  repo.tryGit('merge-tree', '--write-tree', issue.pull.base, headOf(repo, issue))?.trim() ?? null;

export const diffOf = (repo: Repo, issue, ...options: string[]) =>
  repo.git(['diff', `${issue.pull.base}...${headOf(repo, issue)}`, ...options]);

export function showPull(repo: Repo, issue) {
  const { head, base, draft, merged_at, fork = repo, maintainerCanModify = false } = issue.pull;
  return {
    ...repo.showIssue(issue),
    node_id: `PR_${repo.id}_${issue.number}`,
    draft,
    merged_at,
    maintainer_can_modify: maintainerCanModify,
    base: { ref: base, repo },
    head: { ref: head, label: `${fork?.fullName.split('/')[0]}:${head}`, sha: headOf(repo, issue), repo: fork },
  };
}

export function createPull(repo: Repo, user: Account, { title, body, head, base, draft = false }) {
  const refuse = (message: string) => invalid({ resource: 'PullRequest', code: 'custom', message });
  for (const [field, branch] of Object.entries({ base, head })) {
    if (!repo.head(branch)) invalid({ resource: 'PullRequest', field, code: 'invalid' });
  }
  if (
    repo.issues.some(
      ({ pull, state }) => state === 'open' && pull?.head === head && pull.base === base && !('fork' in pull),
    )
  ) {
    refuse(`A pull request already exists for ${head}.`);
  }
  if (!repo.git(['rev-list', `${base}..${head}`])) refuse(`No commits between ${base} and ${head}`);
  if (draft && !repo.allowsDrafts) refuse('Draft pull requests are not supported in this repository.');
  return repo.addIssue(
    user,
    { title, body },
    { head, base, draft, sha: repo.head(head), merged_at: null, reviewers: [] },
  );
}

/** Counts its way through the patch, as GitHub does. */
function isInDiff(repo: Repo, issue, { path, line }) {
  let current = Number.NaN;
  for (const text of diffOf(repo, issue, '--', path).split('\n')) {
    if (text.startsWith('@@')) current = Number(/\+(\d+)/.exec(text)?.[1]);
    else if (/^[ +]/.test(text) && current++ === line) return true;
  }
  return false;
}

export function createReview(
  repo: Repo,
  issue,
  user: Account,
  { event, body = '', comments = [], commit_id = headOf(repo, issue) },
) {
  if (!comments.every((comment) => isInDiff(repo, issue, comment))) invalid({ message: 'Line could not be resolved' });
  for (const text of [body, ...comments.map((comment) => comment.body)]) checkLength('body', text);
  const state = { APPROVE: 'APPROVED', REQUEST_CHANGES: 'CHANGES_REQUESTED', COMMENT: 'COMMENTED' }[event] ?? 'PENDING';
  const shared = { number: issue.number, user, commit_id, html_url: repo.showIssue(issue).html_url };
  const review = { ...shared, id: repo.nextId(), state, body, submitted_at: event && now() };
  repo.reviews.push(review);
  for (const comment of comments) {
    const times = { created_at: now(), updated_at: now() };
    const place = {
      side: 'RIGHT',
      original_line: comment.line,
      original_start_line: comment.start_line,
      diff_hunk: '@@',
    };
    repo.lineComments.push({
      ...shared,
      ...times,
      ...place,
      ...comment,
      id: repo.nextId(),
      pull_request_review_id: review.id,
      reacted: [],
    });
  }
  issue.updated_at = now();
  return review;
}

/** A reply comes in a review of its own, and only the first comment of a thread takes one. */
export function replyInThread(repo: Repo, issue, user: Account, id: number, body: string) {
  const first = repo.lineComments.find((comment) => comment.id === id && !comment.in_reply_to_id) ?? notFound();
  const review = createReview(repo, issue, user, { event: 'COMMENT' });
  const own = { id: repo.nextId(), user, body, created_at: now(), updated_at: now(), reacted: [] };
  repo.lineComments.push({ ...first, ...own, in_reply_to_id: id, pull_request_review_id: review.id });
  return repo.lineComments.at(-1);
}

export function mergeState(repo: Repo, issue) {
  const { requiredReviews = 0, mergeQueue = false } = repo.protection[issue.pull.base] ?? {};
  const approvals = repo.reviews.filter(({ number, state }) => number === issue.number && state === 'APPROVED');
  const approved = approvals.length >= requiredReviews;
  return {
    id: showPull(repo, issue).node_id,
    state: issue.pull.merged_at ? 'MERGED' : issue.state.toUpperCase(),
    isDraft: issue.pull.draft,
    headRefOid: headOf(repo, issue),
    reviewDecision: requiredReviews ? (approved ? 'APPROVED' : 'REVIEW_REQUIRED') : null,
    mergeStateStatus: mergedTree(repo, issue) ? (approved ? 'CLEAN' : 'BLOCKED') : 'DIRTY',
    isMergeQueueEnabled: mergeQueue,
    isInMergeQueue: issue.pull.queued ?? false,
  };
}

export function merge(repo: Repo, issue, user: Account, { sha, merge_method = 'merge' }) {
  const { mergeStateStatus, isMergeQueueEnabled, headRefOid } = mergeState(repo, issue);
  if (sha && sha !== headRefOid) fail(409, 'Head branch was modified. Review and try the merge again.');
  if (issue.state !== 'open' || issue.pull.draft || mergeStateStatus === 'DIRTY')
    fail(405, 'Pull Request is not mergeable');
  if ((mergeStateStatus !== 'CLEAN' || isMergeQueueEnabled) && repo.permission(user) !== 'admin') {
    fail(405, 'Repository rule violations found');
  }
  const parents = ['-p', issue.pull.base, ...(merge_method === 'merge' ? ['-p', headRefOid] : [])];
  const commit = repo.git(['commit-tree', mergedTree(repo, issue), ...parents, '-m', issue.title]).trim();
  repo.git(['update-ref', `refs/heads/${issue.pull.base}`, commit]);
  issue.state = 'closed';
  issue.pull.merged_at = now();
  return { sha: commit, merged: true };
}
