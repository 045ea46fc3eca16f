import { checkLength, fail, notFound, now, same } from './state.js';

const commentOf = ({ repo, path }) => repo.comments.find(({ id }) => id === Number(path.comment_id)) ?? notFound();
const changedSince = (since?: string) => (item) => !since || Date.parse(item.updated_at) >= Date.parse(since);
export const rendered = ({ accept }, post) =>
  accept.includes('html') ? { ...post, body_html: post.rendered ?? post.body } : post;

export function react(comment, { user, body }) {
  if (!comment.reacted.some(({ login, content }) => login === user.login && content === body.content)) {
    comment.reacted.push({ login: user.login, content: body.content });
  }
  return { content: body.content };
}

/** Paths are under /repos/{owner}/{repo}. A list is paged by the server. */
export const issueRoutes = {
  'GET /issues': ({ repo, query: { state = 'open', labels, since } }) =>
    repo.issues
      .filter((issue) => state === 'all' || issue.state === state)
      .filter((issue) =>
        (labels?.split(',') ?? []).every((name) => issue.labels.some((label) => same(label.name, name))),
      )
      .filter(changedSince(since))
      .map((issue) => repo.showIssue(issue))
      .reverse(),
  'POST /issues': ({ repo, user, body }) => {
    const issue = repo.addIssue(user, body);
    repo.addLabels(issue, user, body.labels ?? []);
    return repo.showIssue(issue);
  },
  'GET /issues/{issue_number}': (call) => {
    const issue = call.repo.issue(call.path.issue_number);
    return issue.deleted ? fail(410, 'This issue was deleted') : rendered(call, call.repo.showIssue(issue));
  },
  'PATCH /issues/{issue_number}': ({ repo, path, user, body }) =>
    repo.showIssue(repo.editIssue(repo.issue(path.issue_number), user, body)),
  'GET /issues/{issue_number}/events': ({ repo, path }) => repo.issue(path.issue_number).events,
  'GET /issues/{issue_number}/labels': ({ repo, path }) => repo.issue(path.issue_number).labels,
  'POST /issues/{issue_number}/labels': ({ repo, path, user, body }) =>
    repo.addLabels(repo.issue(path.issue_number), user, body.labels),
  'DELETE /issues/{issue_number}/labels/{name}': ({ repo, path, user }) =>
    repo.removeLabel(repo.issue(path.issue_number), user, path.name),
  'GET /labels/{name}': ({ repo, path }) => repo.findLabel(path.name) ?? notFound(),
  'POST /labels': ({ repo, body }) => repo.createLabel(body),
  'GET /issues/{issue_number}/comments': (call) => {
    const { number } = call.repo.issue(call.path.issue_number);
    return call.repo.comments.filter((comment) => comment.number === number).map((comment) => rendered(call, comment));
  },
  'POST /issues/{issue_number}/comments': ({ repo, path, user, body }) =>
    repo.addComment(repo.issue(path.issue_number), user, body.body),
  'GET /issues/comments/{comment_id}': commentOf,
  'PATCH /issues/comments/{comment_id}': (call) => {
    checkLength('body', call.body.body);
    return Object.assign(commentOf(call), { body: call.body.body, updated_at: now() });
  },
  'POST /issues/comments/{comment_id}/reactions': (call) => react(commentOf(call), call),
};
