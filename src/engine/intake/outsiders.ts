import type { ForgeRepository, Issue, PullRequest, Tracker, User } from '../../adapters/forges/index.js';
import type { Task } from '../tasks/index.js';

// Each function gives a clause that says what came from someone without write access, or null.

/** An issue that is gone counts as an outsider's, since its text lives on in the task. */
export async function outsiderOfIssue(tracker: Tracker, task: Task, issue: Issue | null): Promise<string | null> {
  // Whoever applied the label has write access.
  if (task.triggerLabel !== null && issue?.author?.login === task.requestedBy) return null;
  if (await isInsider(tracker, issue?.author ?? null)) return null;
  return `issue #${task.issueNumber} was written by someone without write access`;
}

/** For work that builds on these tasks, and so reads their text and runs their code. */
export async function outsiderOfTasks({ tracker }: ForgeRepository, tasks: Task[]): Promise<string | null> {
  const origin = tasks.find(({ jobType, issueNumber }) => jobType === 'processGitHubIssue' && issueNumber !== null);
  if (!tracker || !origin?.issueNumber) return null;
  return outsiderOfIssue(tracker, origin, await tracker.issue(origin.issueNumber));
}

/** Anyone can open a pull request from a branch of the repository, and so write its title and description. */
export async function outsiderOfPull({ tracker }: ForgeRepository, pull: PullRequest): Promise<string | null> {
  if (pull.fork) return `pull request #${pull.number} comes from a fork`;
  if (!tracker || (await isInsider(tracker, pull.author))) return null;
  return `pull request #${pull.number} was opened by someone without write access`;
}

/** An app has no collaborator's permission, and what ours writes was asked for by a member. */
async function isInsider(tracker: Tracker, user: User | null): Promise<boolean> {
  return user !== null && (user.id === (await tracker.self()).id || (await tracker.canWrite(user)));
}
