import type { Issue, Tracker } from '../../forge/index.js';
import type { JobContext } from '../../pipeline/index.js';
import type { Task } from '../../tasks/index.js';
import { paragraphs } from '../shared/markdown.js';
import type { People } from '../shared/people.js';
import { visibleText, withoutInvisibles } from '../shared/visible-text.js';
import { inputOf } from './input.js';

/** What the agent is asked. A submission is its sender's own text, and goes as it is. */
export async function requestText(context: JobContext, people: People): Promise<string> {
  const { task, repository, forge } = context;
  if (task.issueNumber === null || !forge.tracker) return inputOf(task).request;

  const { title, body } = await approvedText(task, await forge.tracker.issue(task.issueNumber), forge.tracker, people);
  const comments = [];
  for (const { author, body } of await people.steering(forge.tracker, await forge.tracker.comments(task.issueNumber))) {
    const text = await visibleText(body);
    if (text) comments.push(paragraphs(`### ${author.login} wrote`, text));
  }
  return paragraphs(
    `Resolve issue #${task.issueNumber} of ${repository.name}.`,
    `# ${withoutInvisibles(title)}`,
    await visibleText(body),
    comments.length > 0 && "## Comments by the repository's maintainers, oldest first",
    ...comments,
  );
}

/** The text at the time of the label. Later edits count only on a maintainer's own issue. */
async function approvedText(task: Task, issue: Issue | null, tracker: Tracker, people: People) {
  const { request, application } = inputOf(task);
  const approved = { title: task.title, body: request };
  if (!issue || !application || (issue.title === approved.title && issue.body === approved.body)) return approved;
  const trusted =
    (await people.mayStart(tracker, issue.author)) && !(await tracker.editedByOutsiderSince(issue, application.at));
  return trusted ? issue : approved;
}
