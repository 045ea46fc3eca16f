import type { Project } from './state.js';

// Things as the API shows them.

/** In a list, what the reader may not see. It takes up a place on its page. */
export const HIDDEN = Symbol('hidden');

export const showUser = ({ id, login, state = 'active' }) => ({ id, username: login, name: login, state });

export function showProject(project: Project) {
  const path = project.fullName.split('/').at(-1);
  return {
    id: project.id,
    name: path,
    path,
    path_with_namespace: project.fullName,
    web_url: project.webUrl,
    http_url_to_repo: `${project.webUrl}.git`,
    default_branch: project.defaultBranch,
    visibility: project.isPrivate ? 'private' : 'public',
    archived: false,
    issues_access_level: 'enabled',
    merge_requests_access_level: 'enabled',
    builds_access_level: 'enabled',
    only_allow_merge_if_pipeline_succeeds: false,
    enforce_auth_checks_on_uploads: true,
    ...project.settings,
  };
}

export function showThread(project: Project, thread) {
  const isIssue = thread.kind === 'issues';
  const { id, iid, title, description, state, labels, created_at, updated_at } = isIssue
    ? thread
    : project.refreshed(thread);
  const short = `${isIssue ? '#' : '!'}${iid}`;
  const shared = {
    ...{ id, iid, title, description, state, labels, created_at, updated_at },
    project_id: project.id,
    author: showUser(thread.author),
    assignees: thread.assignees.map(showUser),
    web_url: `${project.webUrl}/-/${thread.kind}/${iid}`,
    references: { short, relative: short, full: project.fullName + short },
    user_notes_count: thread.notes.filter(({ system }) => !system).length,
  };
  if (isIssue) return { ...shared, issue_type: 'issue', confidential: thread.confidential ?? false };
  return {
    ...shared,
    draft: project.isDraft(thread),
    merged_at: thread.merged_at ?? null,
    source_branch: thread.source_branch,
    target_branch: thread.target_branch,
    source_project_id: thread.source_project_id ?? project.id,
    target_project_id: project.id,
    allow_collaboration: thread.allow_collaboration,
    sha: thread.sha,
    reviewers: thread.reviewers.map(showUser),
    has_conflicts: state === 'opened' && !project.mergedTree(thread),
    detailed_merge_status: project.mergeStatus(thread),
  };
}

export function showNote({ id, body, author, system, internal = false, position, created_at, updated_at }) {
  const type = position ? 'DiffNote' : null;
  return { id, type, body, author: showUser(author), system, internal, position, created_at, updated_at };
}

export function showDiscussions({ notes }) {
  return [...new Set(notes.map(({ discussion }) => discussion))].map((id) => {
    const own = notes.filter(({ discussion }) => discussion === id);
    return { id, individual_note: own.length === 1 && !own[0].position, notes: own.map(showNote) };
  });
}

export function showPipeline(project: Project, { id, sha, ref, source, status }) {
  return { id, project_id: project.id, sha, ref, source, status, web_url: `${project.webUrl}/-/pipelines/${id}` };
}
