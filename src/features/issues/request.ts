import type { Issue, Tracker } from '../../adapters/trackers/index.js';
import { issueReference } from '../../contract/index.js';
import { remarksText } from '../../engine/conversation/index.js';
import { commentEntries, readSurroundings, sourceOf } from '../../engine/discussion/index.js';
import { commentPost, FORGE_CLOCK_STEP_MS, type People, type Post, toRemark } from '../../engine/intake/index.js';
import type { Asking, JobContext } from '../../engine/pipeline/index.js';
import { readProposal } from '../../engine/reports/index.js';
import type { Task } from '../../engine/tasks/index.js';
import { paragraphs, visibleText, withoutInvisibles } from '../../platform/markdown/index.js';
import { inputOf } from './input.js';
import type { IssueJobParts } from './job.js';

const MAX_BODY_CHARS = 30_000;
const MAX_DISCUSSION_CHARS = 25_000;

/** What the agent is asked. A submission is its sender's own text, and goes as it is. */
export async function readRequest(
  { people, tasks, messages: store }: IssueJobParts,
  context: JobContext,
  current: Issue | null,
  { material, messages }: Asking,
): Promise<string> {
  const { task, repository, tracker } = context;
  const { issueKey } = task;
  const reader = { context, people, material };
  const told = messages.filter(({ fromAgent }) => !fromAgent).reverse();
  const { request, mention } = inputOf(task);
  if (issueKey === null || !tracker) {
    const surroundings = await readSurroundings(reader, [...told, { body: request }], null);
    return surroundings ? paragraphs(request, surroundings) : request;
  }

  const issue = await approvedText(task, current, tracker, people);
  const asked = mention ? [mention] : [];
  const isToldApart = ({ key }: Post) => [...asked, ...messages].some((remark) => remark.key === key);
  const comments = (await tracker.comments(issueKey))
    .map(commentPost)
    .filter((post) => post.marker === null && !isToldApart(post));
  const steering = await people.steering(tracker, comments);
  const earlier = (await tasks.list({ repositoryIds: [repository.id], issueKey })).filter(
    ({ workId }) => workId !== task.workId,
  );
  const replies = (await store.ofItems([task.workItemId])).filter(
    (each) => each.workId !== task.workId && each.verbatim && !each.fromAgent,
  );
  const entries = [
    ...(await commentEntries(steering)),
    ...earlier.flatMap(agentEntry),
    ...(await Promise.all(replies.map(async (reply) => ({ at: reply.at, text: await remarksText([reply]) })))),
  ].sort((one, other) => one.at - other.at);

  return paragraphs(
    mention
      ? `A maintainer asks for your help on issue ${issueReference(issueKey)} of ${repository.name}.`
      : `Resolve issue ${issueReference(issueKey)} of ${repository.name}.`,
    `# ${withoutInvisibles(issue.title)}`,
    material.fitStart('issue.md', await visibleText(issue.body), MAX_BODY_CHARS),
    entries.length > 0 && "## Comments by the repository's maintainers, oldest first",
    material.fitEnd(
      'discussion.md',
      entries.map(({ text }) => text),
      MAX_DISCUSSION_CHARS,
    ),
    !!mention &&
      '## What is asked now\n\nDo what this says. If it only asks a question, change no file and answer it in your final message.',
    material.fitStart('request.md', await remarksText(asked), MAX_BODY_CHARS / 3),
    await readSurroundings(reader, [...told, ...asked, issue, ...steering.map(toRemark).reverse()], {
      source: (said) => sourceOf(tracker, issueKey, said),
      known: [issueKey],
      others: comments.filter(({ key }) => !steering.some((post) => post.key === key)),
      members: tracker,
    }),
  );
}

/** The maintainers' answers make no sense without what an earlier agent said. */
function agentEntry({ outcome, summary, finishedAt }: Task) {
  if ((outcome !== 'needs_input' && outcome !== 'answered') || !summary) return [];
  const heading = `### An earlier agent ${outcome === 'answered' ? 'answered' : 'asked'}`;
  // The forge's clock has whole seconds.
  return {
    at: Date.parse(finishedAt ?? '') - FORGE_CLOCK_STEP_MS,
    text: paragraphs(heading, readProposal(summary).summary),
  };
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
