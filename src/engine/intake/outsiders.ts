import type { ForgeRepository, PullRequest } from '../../adapters/forges/index.js';
import type { Issue, Members, Tracker, User } from '../../adapters/trackers/index.js';
import { issueReference, pullReference } from '../../contract/index.js';
import type { Task } from '../tasks/index.js';
import { isPerson } from './people.js';

// Each function gives a clause that says what came from someone without write access, or null.

/** An issue that is gone counts as an outsider's, since its text lives on in the task. */
export async function outsiderOfIssue(tracker: Tracker, task: Task, issue: Issue | null): Promise<string | null> {
  // A person who applied the label has write access. A trusted bot may pass on anyone's words.
  if (task.triggerLabel !== null && issue?.author?.login === task.requestedBy && !issue.author.bot) return null;
  if (await isInsider(tracker, issue?.author ?? null)) return null;
  return `issue ${issueReference(task.issueKey ?? '')} was written by someone without write access`;
}

/** For work that builds on these tasks, and so reads their text and runs their code. */
export async function outsiderOfTasks(tracker: Tracker | null, tasks: Task[]): Promise<string | null> {
  const told = tasks.find(({ outsider }) => outsider !== null)?.outsider;
  if (told) return told;
  const origin = tasks.find(({ issueKey }) => issueKey !== null);
  if (!tracker || !origin?.issueKey) return null;
  return outsiderOfIssue(tracker, origin, await tracker.issue(origin.issueKey));
}

/** Anyone can open a pull request from a branch of the repository, and so write its title and description. */
export async function outsiderOfPull({ pullRequests }: ForgeRepository, pull: PullRequest): Promise<string | null> {
  if (pull.fork) return `pull request ${pullReference(pull)} comes from a fork`;
  if (!pullRequests || (await isInsider(pullRequests, pull.author))) return null;
  return `pull request ${pullReference(pull)} was opened by someone without write access`;
}

/** An app has no collaborator's permission, and what ours writes was asked for by a member. */
export async function isInsider(members: Members, user: User | null): Promise<boolean> {
  const self = await members.self();
  return user?.id === self.id || (isPerson(user, self) && (await members.canWrite(user)));
}
