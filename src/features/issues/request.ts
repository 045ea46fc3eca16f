import type { Issue, Tracker } from '../../adapters/trackers/index.js';
import { issueReference } from '../../contract/index.js';
import type { People, Post } from '../../engine/intake/index.js';
import type { JobContext } from '../../engine/pipeline/index.js';
import type { Task } from '../../engine/tasks/index.js';
import { paragraphs, visibleText, withoutInvisibles } from '../../platform/markdown/index.js';
import { inputOf } from './input.js';

export interface Request {
  text: string;
  /** What the text was made from. */
  posts: Post[];
}

/** What the agent is asked. A submission is its sender's own text, and goes as it is. */
export async function readRequest(context: JobContext, current: Issue | null, people: People): Promise<Request> {
  const { task, repository, tracker } = context;
  if (task.issueKey === null || !tracker) return { text: inputOf(task).request, posts: [] };

  const issue = await approvedText(task, current, tracker, people);
  const steering = await people.steering(tracker, await tracker.comments(task.issueKey));
  const comments = [];
  for (const { author, body } of steering) {
    const text = await visibleText(body);
    if (text) comments.push(paragraphs(`### ${author.login} wrote`, text));
  }
  const text = paragraphs(
    `Resolve issue ${issueReference(task.issueKey)} of ${repository.name}.`,
    `# ${withoutInvisibles(issue.title)}`,
    await visibleText(issue.body),
    comments.length > 0 && "## Comments by the repository's maintainers, oldest first",
    ...comments,
  );
  return { text, posts: [issue, ...steering] };
}

/** The text at the time of the label. Later edits count only on a maintainer's own issue. */
async function approvedText(task: Task, issue: Issue | null, tracker: Tracker, people: People) {
  const { request, uploads = [], application } = inputOf(task);
  const approved = { title: task.title, body: request, uploads };
  if (!issue || !application) return approved;
  if (issue.title === task.title && issue.body === request && String(issue.uploads) === String(uploads))
    return approved;
  const trusted =
    (await people.mayStart(tracker, issue.author)) && !(await tracker.editedByOutsiderSince(issue, application.at));
  return trusted ? issue : approved;
}
