import { headOf, mergeState, pullOf } from './pulls.js';
import type { Repo } from './state.js';

const refusal = (type: string, message: string) => ({ data: null, errors: [{ type, message }] });

/** Knows only the few queries that the product sends, by their names. */
export function answerGraphql(repos: Repo[], { query, variables }) {
  if (!query.startsWith('mutation')) {
    const repo = repos.find(({ fullName }) => fullName === `${variables.owner}/${variables.repo}`);
    if (!repo) return refusal('NOT_FOUND', 'Could not resolve to a Repository');
    if (query.startsWith('query MergeState')) {
      return { data: { repository: { pullRequest: mergeState(repo, pullOf(repo, variables.number)) } } };
    }
    const { edits } = repo.issue(variables.number);
    const userContentEdits = { pageInfo: { hasNextPage: edits.length > 100 }, nodes: edits.slice(0, 100) };
    return {
      data: { repository: { issueOrPullRequest: { lastEditedAt: edits[0]?.editedAt ?? null, userContentEdits } } },
    };
  }
  const [, repoId, number] = variables.id.split('_');
  const repo = repos.find(({ id }) => id === Number(repoId));
  const issue = pullOf(repo, number);
  if (query.includes('enqueuePullRequest')) {
    if (headOf(repo, issue) !== variables.commit) return refusal('UNPROCESSABLE', 'The head has changed');
    issue.pull.queued = true;
  } else {
    const draft = query.includes('convertPullRequestToDraft');
    if (draft && !repo.allowsDrafts) return refusal('UNPROCESSABLE', 'Draft pull requests are not supported');
    issue.pull.draft = draft;
  }
  return { data: {} };
}
