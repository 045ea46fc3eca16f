import type { Comment, Issue, User } from '../../trackers/index.js';
import type { PullRequest } from '../types.js';
import { markerOf } from './markers.js';
import type { Scope } from './scope.js';

// What GitHub and Gitea send alike.

export type WireUser = { id: number; login: string; type?: string } | null | undefined;

export interface WireLabel {
  id: number;
  name: string;
}

export interface WireRepository {
  id: number;
  full_name: string;
  html_url: string;
  default_branch: string;
  archived?: boolean;
  has_issues?: boolean;
  has_pull_requests?: boolean;
  permissions?: { admin: boolean; push: boolean };
}

interface WireThread {
  number: number;
  html_url: string;
  title: string;
  body?: string | null;
  user: WireUser;
  state: string;
  labels: WireLabel[] | null;
  updated_at: string;
}

type Assets = { uuid: string }[] | null;

export interface WireIssue extends WireThread {
  assignees?: WireUser[] | null;
  assets?: Assets;
  pull_request?: object | null;
}

export interface WireComment {
  assets?: Assets;
  id: number;
  html_url: string;
  body?: string | null;
  user: WireUser;
  created_at: string;
  updated_at: string;
}

export interface WirePull extends WireThread {
  node_id: string;
  draft?: boolean;
  merged_at: string | null;
  maintainer_can_modify?: boolean;
  allow_maintainer_edit?: boolean;
  base: { ref: string; repo: WireRepository };
  head: { ref: string; label: string; sha: string; repo: WireRepository | null };
}

const GITHUB_GHOST = { id: 10137, login: 'ghost' };
const GITEA_GHOST_ID = -1;

export function toUser(user: WireUser): User | null {
  if (!user?.id || user.id === GITEA_GHOST_ID) return null;
  if (user.id === GITHUB_GHOST.id && user.login === GITHUB_GHOST.login) return null;
  // Gitea's own actors, such as gitea-actions, have negative ids.
  return { id: user.id, login: user.login, bot: user.type === 'Bot' || user.id < 0 };
}

export const sameName = (one: string, other: string) => one.toLowerCase() === other.toLowerCase();

function toThread(thread: WireThread) {
  return {
    number: thread.number,
    url: thread.html_url,
    title: thread.title,
    body: thread.body ?? '',
    author: toUser(thread.user),
    labels: (thread.labels ?? []).map((label) => label.name),
    updatedAt: Date.parse(thread.updated_at),
  };
}

const toUploads = (assets?: Assets) => (assets ?? []).map(({ uuid }) => `/attachments/${uuid}`);

export function toIssue(issue: WireIssue): Issue {
  const { number, ...thread } = toThread(issue);
  return {
    ...thread,
    key: String(number),
    open: issue.state === 'open',
    assignees: (issue.assignees ?? []).flatMap((user) => toUser(user) ?? []),
    pullNumber: issue.pull_request ? number : null,
    uploads: toUploads(issue.assets),
  };
}

export function toComment(comment: WireComment): Comment {
  return {
    id: comment.id,
    url: comment.html_url,
    body: comment.body ?? '',
    marker: markerOf(comment.body),
    uploads: toUploads(comment.assets),
    author: toUser(comment.user),
    createdAt: Date.parse(comment.created_at),
    updatedAt: Date.parse(comment.updated_at),
  };
}

export function toPullRequest(pull: WirePull, scope: Scope): PullRequest {
  const { repo } = pull.head;
  const editable = pull.maintainer_can_modify || pull.allow_maintainer_edit || repo?.permissions?.push;
  const fork = { remote: repo && scope.remote(repo.full_name), canPush: Boolean(repo && editable) };
  return {
    ...toThread(pull),
    state: pull.merged_at ? 'merged' : pull.state === 'open' ? 'open' : 'closed',
    mergedAt: pull.merged_at ? Date.parse(pull.merged_at) : null,
    draft: pull.draft ?? false,
    baseBranch: pull.base.ref,
    headBranch: pull.head.ref,
    headCommit: pull.head.sha,
    fork: repo?.id === pull.base.repo.id ? null : fork,
  };
}

/** An issue's labels are checked again: Gitea ignores a filter that it does not know, and returns everything. */
export function withLabel(issues: WireIssue[], label: string): Issue[] {
  const unique = new Map(issues.map((issue) => [issue.number, toIssue(issue)]));
  return [...unique.values()].filter(
    (issue) => issue.pullNumber === null && issue.labels.some((name) => sameName(name, label)),
  );
}
