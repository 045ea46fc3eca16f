import type { Issue } from '../types.js';
import { type LinearApi, nullIfAbsent, PAGE_INFO, type Page, present } from './api.js';
import type { Scope } from './scope.js';
import { ISSUE_KEY, toUser, USER, type WireLabel, type WireUser } from './wire.js';

export interface WireIssue {
  id: string;
  identifier: string;
  url: string;
  title: string;
  description: string | null;
  createdAt: string;
  updatedAt: string;
  archivedAt: string | null;
  state: { type: string };
  team: { id: string };
  project: { id: string } | null;
  creator: WireUser | null;
  assignee: WireUser | null;
  labels: Page<WireLabel>;
  firstComment: { nodes: { createdAt: string }[] };
  lastComment: { nodes: { createdAt: string }[] };
}

export const CLOSED_STATES = ['completed', 'canceled', 'duplicate'];

/** The newest comment is at one end of the list; Linear does not promise which. */
const FIELDS = `id identifier url title description createdAt updatedAt archivedAt
  state { type } team { id } project { id } creator ${USER} assignee ${USER}
  labels(first: 20) { nodes { id name } ${PAGE_INFO} }
  firstComment: comments(first: 1) { nodes { createdAt } }
  lastComment: comments(last: 1) { nodes { createdAt } }`;

const ONE = `query Issue($id: String!) { issue(id: $id) { ${FIELDS} } }`;
const MANY = `query Issues($filter: IssueFilter, $first: Int, $after: String) {
  issues(filter: $filter, includeArchived: true, first: $first, after: $after) { nodes { ${FIELDS} } ${PAGE_INFO} }
}`;
const LABELS = `query LabelsOfIssue($id: String!, $first: Int, $after: String) {
  issue(id: $id) { labels(first: $first, after: $after) { nodes { id name } ${PAGE_INFO} } }
}`;

/** A trigger that was cut off the list would read as a withdrawal. */
async function withAllLabels(api: LinearApi, issue: WireIssue): Promise<WireIssue> {
  if (!issue.labels.pageInfo.hasNextPage) return issue;
  type Data = { issue: Pick<WireIssue, 'labels'> | null };
  const nodes = await api.all(LABELS, { id: issue.id }, (data: Data) => present(data.issue, issue.identifier).labels);
  return { ...issue, labels: { ...issue.labels, nodes } };
}

/** In any team: an issue that was moved still answers to its old key. */
export async function readIssue(api: LinearApi, key: string): Promise<WireIssue> {
  return withAllLabels(api, present((await api.request<{ issue: WireIssue | null }>(ONE, { id: key })).issue, key));
}

/** An issue that has left the team or the project is gone, as far as this repository is concerned. */
export async function findIssue(api: LinearApi, { teamId, projectId }: Scope, key: string): Promise<WireIssue | null> {
  const issue = ISSUE_KEY.test(key) ? await readIssue(api, key).catch(nullIfAbsent) : null;
  const isHere = issue?.identifier === key && issue.team.id === teamId;
  return isHere && (projectId === null || issue.project?.id === projectId) ? issue : null;
}

export async function listIssues(api: LinearApi, { teamId, projectId }: Scope, conditions: object) {
  const filter = {
    ...conditions,
    team: { id: { eq: teamId } },
    ...(projectId && { project: { id: { eq: projectId } } }),
  };
  const issues: WireIssue[] = [];
  for (const issue of await api.all(MANY, { filter }, (data: { issues: Page<WireIssue> }) => data.issues)) {
    issues.push(await withAllLabels(api, issue));
  }
  return issues;
}

export function toIssue(issue: WireIssue): Issue {
  const comments = [...issue.firstComment.nodes, ...issue.lastComment.nodes];
  const assignee = toUser(issue.assignee);
  return {
    key: issue.identifier,
    url: issue.url,
    title: issue.title,
    body: issue.description ?? '',
    author: toUser(issue.creator),
    // A deleted issue is archived too, while it lies in the trash.
    open: issue.archivedAt === null && !CLOSED_STATES.includes(issue.state.type),
    labels: issue.labels.nodes.map(({ name }) => name),
    assignees: assignee ? [assignee] : [],
    pullNumber: null,
    uploads: [],
    // Linear does not promise that a comment counts as a change to its issue.
    updatedAt: Math.max(...[issue.updatedAt, ...comments.map(({ createdAt }) => createdAt)].map(Date.parse)),
  };
}
