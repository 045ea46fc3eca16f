import type { Scope } from '../rest/scope.js';
import { graphql } from './graphql.js';

const QUERY = `query Edits($owner: String!, $repo: String!, $number: Int!) {
  repository(owner: $owner, name: $repo) {
    issueOrPullRequest(number: $number) {
      ... on Comment {
        lastEditedAt
        userContentEdits(first: 100) { pageInfo { hasNextPage } nodes { editedAt editor { login } } }
      }
    }
  }
}`;

interface Edited {
  lastEditedAt: string | null;
  userContentEdits: {
    pageInfo: { hasNextPage: boolean };
    nodes: ({ editedAt: string; editor: { login: string } | null } | null)[];
  } | null;
}

/** Who edited the body at or after that time. Null stands for an editor who cannot be named. */
export async function bodyEditorsSince(scope: Scope, number: number, since: number): Promise<(string | null)[]> {
  const { repository } = await graphql<{ repository: { issueOrPullRequest: Edited } }>(scope.api, QUERY, {
    owner: scope.owner,
    repo: scope.repo,
    number,
  });
  const { lastEditedAt, userContentEdits } = repository.issueOrPullRequest;
  if (!lastEditedAt || Date.parse(lastEditedAt) < since) return [];
  const recent = (userContentEdits?.nodes ?? []).filter((edit) => !edit || Date.parse(edit.editedAt) >= since);
  if (recent.length === 0 || userContentEdits?.pageInfo.hasNextPage) return [null];
  return recent.map((edit) => edit?.editor?.login ?? null);
}
