import { react, rendered } from './issue-routes.js';
import { createPull, createReview, diffOf, merge, mergedTree, pullOf, replyInThread, showPull } from './pulls.js';
import { checkLength, fail, invalid, notFound } from './state.js';

const pull = ({ repo, path }) => pullOf(repo, path.pull_number);
const ofPull = (items, call) =>
  items.filter(({ number }) => number === pull(call).number).map((item) => rendered(call, item));

/** Paths are under /repos/{owner}/{repo}. */
export const pullRoutes = {
  'GET /pulls': ({ repo, query: { state = 'open', head } }) =>
    repo.issues
      .filter((issue) => issue.pull && (state === 'all' || issue.state === state))
      .map((issue) => showPull(repo, issue))
      .filter((shown) => !head?.includes(':') || shown.head.label === head)
      .reverse(),
  'POST /pulls': ({ repo, user, body }) => showPull(repo, createPull(repo, user, body)),
  'GET /pulls/{pull_number}': (call) => ({
    ...showPull(call.repo, pull(call)),
    mergeable: mergedTree(call.repo, pull(call)) !== null,
  }),
  'PATCH /pulls/{pull_number}': (call) => showPull(call.repo, call.repo.editIssue(pull(call), call.user, call.body)),
  'PUT /pulls/{pull_number}/merge': (call) => merge(call.repo, pull(call), call.user, call.body),
  'GET /pulls/{pull_number}/files': (call) =>
    diffOf(call.repo, pull(call), '--name-only')
      .split('\n')
      .filter(Boolean)
      .map((filename) => ({
        filename,
        patch: diffOf(call.repo, pull(call), '--', filename).replace(/^.*?(?=^@@)/ms, ''),
      })),
  'POST /pulls/{pull_number}/requested_reviewers': (call) => {
    for (const login of call.body.reviewers) {
      if (login === pull(call).user.login) fail(422, 'Review cannot be requested from pull request author.');
      if (!call.repo.access[login]) fail(422, 'Reviews may only be requested from collaborators.');
      pull(call).pull.reviewers.push(login);
    }
    return showPull(call.repo, pull(call));
  },
  'GET /pulls/{pull_number}/reviews': (call) => ofPull(call.repo.reviews, call),
  'POST /pulls/{pull_number}/reviews': (call) => createReview(call.repo, pull(call), call.user, call.body),
  'GET /pulls/{pull_number}/comments': (call) => ofPull(call.repo.lineComments, call),
  'POST /pulls/{pull_number}/comments/{comment_id}/replies': (call) =>
    replyInThread(call.repo, pull(call), call.user, Number(call.path.comment_id), call.body.body),
  'POST /git/blobs': ({ repo, body }) => ({
    sha: repo.git(['hash-object', '-w', '--stdin'], Buffer.from(body.content, body.encoding)).trim(),
  }),
  'POST /git/trees': ({ repo, body }) => ({
    sha: repo
      .git(['mktree'], body.tree.map(({ mode, type, sha, path }) => `${mode} ${type} ${sha}\t${path}\n`).join(''))
      .trim(),
  }),
  'POST /git/commits': ({ repo, body }) => ({ sha: repo.git(['commit-tree', body.tree, '-m', body.message]).trim() }),
  'POST /git/refs': ({ repo, body: { ref, sha } }) =>
    repo.tryGit('update-ref', ref, sha, '') === null ? fail(422, 'Reference already exists') : { ref, object: { sha } },
  'GET /git/ref/{ref}': ({ repo, path }) => ({
    object: { sha: repo.tryGit('show-ref', '--verify', '--hash', `refs/${path.ref}`)?.trim() ?? notFound() },
  }),
  'POST /pulls/comments/{comment_id}/reactions': (call) =>
    react(call.repo.lineComments.find(({ id }) => id === Number(call.path.comment_id)) ?? notFound(), call),
  'POST /statuses/{sha}': ({ repo, path: { sha }, body }) => {
    checkLength('description', body.description, 140);
    if (/[\u{10000}-\u{10FFFF}]/u.test(body.description ?? ''))
      invalid({ message: "description doesn't accept 4-byte Unicode" });
    if (repo.tryGit('cat-file', '-e', sha) === null) fail(422, `No commit found for SHA: ${sha}`);
    repo.statuses.push({ sha, target_url: null, description: null, ...body });
    return body;
  },
  'GET /commits/{ref}/status': ({ repo, path, page }) => {
    const all = repo.statuses.filter(({ sha }) => sha === path.ref);
    return { statuses: page([...new Map(all.map((status) => [status.context, status])).values()]) };
  },
  'GET /commits/{ref}/check-runs': ({ repo, path, page }) => ({
    check_runs: page(repo.checkRuns.filter(({ head_sha }) => head_sha === path.ref)),
  }),
  'GET /actions/runs': ({ repo, query, page }) => ({
    workflow_runs: page(repo.workflowRuns.filter(({ head_sha }) => head_sha === query.head_sha)),
  }),
  'GET /actions/runs/{run_id}/jobs': ({ repo, path, page }) => {
    const run = repo.workflowRuns.find(({ id }) => id === Number(path.run_id)) ?? notFound();
    const jobs = repo.checkRuns.filter(({ check_suite }) => check_suite?.id === run.check_suite_id);
    return { jobs: page(jobs.map(({ id, name, conclusion, html_url }) => ({ id, name, conclusion, html_url }))) };
  },
  'GET /rulesets/{ruleset_id}': ({ repo, path }) => ({
    current_user_can_bypass: repo.bypass[path.ruleset_id] ?? 'never',
  }),
  'GET /actions/jobs/{job_id}/logs': ({ repo, path }) =>
    Response.redirect(repo.checkRuns.find(({ id }) => id === Number(path.job_id))?.logUrl ?? notFound(), 302),
  'GET /branches/{branch}': ({ repo, path: { branch } }) => ({
    name: branch,
    commit: { sha: repo.head(branch) ?? fail(404, 'Branch not found') },
    protection: { enabled: branch in repo.protection },
  }),
  'GET /branches/{branch}/protection': ({ repo, path, user }) =>
    repo.permission(user) === 'admin'
      ? { required_signatures: { enabled: repo.protection[path.branch].signed ?? false } }
      : notFound(),
  'GET /rules/branches/{branch}': ({ repo, path }) => repo.rules[path.branch] ?? [],
};
