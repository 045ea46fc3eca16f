import type { User } from '../../trackers/index.js';

export type WireUser = { id: number; username: string; name?: string; bot?: boolean } | null | undefined;

export interface WireProject {
  id: number;
  path_with_namespace: string;
  visibility: 'private' | 'internal' | 'public';
  archived: boolean;
  issues_access_level: string;
  merge_requests_access_level: string;
  enforce_auth_checks_on_uploads?: boolean;
  builds_access_level?: string;
  only_allow_merge_if_pipeline_succeeds?: boolean;
  allow_merge_on_skipped_pipeline?: boolean | null;
  merge_trains_enabled?: boolean;
}

interface WireThread {
  /** Its number in the project. Issues and merge requests are counted apart. */
  iid: number;
  web_url: string;
  title: string;
  description: string | null;
  author: WireUser;
  state: string;
  labels: string[];
  updated_at: string;
}

export interface WireIssue extends WireThread {
  assignees: WireUser[];
  confidential: boolean;
}

export interface WireMergeRequest extends WireThread {
  draft: boolean;
  merged_at: string | null;
  source_branch: string;
  target_branch: string;
  source_project_id: number | null;
  target_project_id: number;
  sha: string | null;
  allow_collaboration?: boolean;
  reviewers: { id: number }[] | null;
  has_conflicts: boolean;
  detailed_merge_status: string;
  /** It comes only when it is asked for by its number. */
  user?: { can_merge: boolean };
}

interface WireLine {
  old_line?: number | null;
  new_line?: number | null;
}

export interface WirePosition extends WireLine {
  base_sha: string;
  head_sha: string;
  old_path: string;
  new_path: string;
  line_range?: { start: WireLine } | null;
}

export interface WireNote {
  id: number;
  body: string;
  author: WireUser;
  /** GitLab's own record of an event, always in English. */
  system: boolean;
  internal?: boolean;
  position?: WirePosition | null;
  created_at: string;
  updated_at: string;
}

export interface WireDiff {
  old_path: string;
  new_path: string;
  new_file: boolean;
  deleted_file: boolean;
  /** The hunks, without a header. */
  diff: string;
  too_large?: boolean;
  collapsed?: boolean;
}

/** Only `/user` says who is a bot. These are the names that GitLab gives to tokens and service accounts. */
const BOT_NAME = /^(?:(?:project|group)_\d+_bot|service_account_)/;

export function toUser(user: WireUser): User | null {
  if (!user || (/^ghost\d*$/.test(user.username) && user.name?.startsWith('Ghost'))) return null;
  return { id: user.id, login: user.username, bot: user.bot ?? BOT_NAME.test(user.username) };
}

/** A comment does not move `updated_at` if that is under a minute old. The second minute is for clocks that differ. */
export const UNRECORDED_MS = 120_000;

export function toThread(thread: WireThread) {
  const recorded = Date.parse(thread.updated_at);
  return {
    url: thread.web_url,
    title: thread.title,
    body: thread.description ?? '',
    author: toUser(thread.author),
    labels: thread.labels,
    // The latest time at which it may have changed, so that a poll does not pass over such a comment.
    updatedAt: Math.max(recorded, Math.min(Date.now(), recorded + UNRECORDED_MS)),
  };
}
