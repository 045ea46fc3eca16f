import type { Issue, Tracker } from '../../adapters/trackers/index.js';
import { hasCode, pullReference, type Repository } from '../../contract/index.js';
import { awaitsInput, lastMessageOf, takesMessages } from '../../engine/conversation/index.js';
import {
  type CommentRequest,
  commentPost,
  decidedEvents,
  FORGE_CLOCK_STEP_MS,
  type Handling,
  type IntakeParts,
  isRetryable,
  listensSince,
  messageHandling,
  type Post,
  react,
  refusal,
  respond,
  retryHandling,
  type SubjectKey,
  screenRequest,
  type Venue,
  wasAcknowledged,
} from '../../engine/intake/index.js';
import { onIssue } from '../../engine/outbox/index.js';
import { isUnderWay, type Task } from '../../engine/tasks/index.js';
import { code, visibleText } from '../../platform/markdown/index.js';
import { applicationOf } from './input.js';
import { startByMention } from './start.js';
import { withdrawalReason } from './withdrawal.js';

export interface IssueIntakeParts extends IntakeParts {
  /** More work on the pull request of that task. Throws `conflict` where that is closed or merged. */
  followUp(task: Task, request: { instruction: string; requestedBy: string; idempotencyKey: string }): Promise<Task>;
}

interface Discussed {
  repository: Repository;
  tracker: Tracker;
  issue: Issue;
  key: SubjectKey;
}

/** Decides each new comment on an issue, in order. False while one must wait for work under way to end. */
export async function takeComments(
  parts: IssueIntakeParts,
  repository: Repository,
  issueKey: string,
): Promise<boolean> {
  const { db, repos, outbox } = parts;
  const tracker = repos.tracker(repository);
  if (!tracker || !repository.watched) return true;
  const key = { repository_id: repository.id, subject: onIssue(issueKey) };
  const [since, decided] = [await listensSince(db, repository), await decidedEvents(db, key)];
  // The marker, not the author, tells what this or any other Pullwright wrote: the token may be a person's.
  const posts = (await tracker.comments(issueKey))
    .map(commentPost)
    .filter((post) => post.marker === null && post.createdAt >= since && !decided.has(post.key));
  const issue = posts.length > 0 && (await tracker.issue(issueKey));
  let isComplete = true;
  for (const post of issue ? posts : []) {
    const decision = issue && (await decide(parts, { repository, tracker, issue, key }, post));
    if (decision) await respond(parts, key, [post], decision);
    else await react(outbox, db, key, [post], 'eyes');
    isComplete &&= decision !== null;
  }
  return isComplete;
}

const isFollowUp = ({ input }: Task) => (input.work as { kind?: string } | undefined)?.kind === 'follow_up';

/** Where the work on an issue stands. */
async function standingOf({ tasks, workItems }: IntakeParts, { repository, issue }: Discussed) {
  const all = await tasks.list({ repositoryIds: [repository.id], issueKey: issue.key });
  const item = await workItems.find(repository.id, 'issue', issue.key);
  const latest = all.filter((task) => task.correlationId === all[0]?.correlationId && !task.replacedByTaskId);
  const isWithdrawn = (task: Task) => item?.state === 'closed' || withdrawalReason(task, issue, []) !== null;
  const awaiting = latest.filter((task) => awaitsInput(task) && !isWithdrawn(task));
  // What is asked on the issue after its pull request has opened is done there.
  const targetPullNumber = latest.find(({ pullRequest }) => pullRequest)?.pullRequest?.number;
  const later = targetPullNumber ? await tasks.list({ repositoryIds: [repository.id], targetPullNumber }) : [];
  const underWay = [...all, ...later.filter(isFollowUp)].filter(isUnderWay);
  // A race is at work between its entrants' end and its winner's start, too.
  const isBusy =
    underWay.length > 0 || (latest.some(({ itemKind }) => itemKind === 'race') && item?.state === 'working');
  return { item, latest, underWay, isBusy, listeners: [...underWay, ...awaiting].filter(takesMessages) };
}
type Standing = Awaited<ReturnType<typeof standingOf>>;

async function decide(parts: IssueIntakeParts, discussed: Discussed, post: Post) {
  const standing = await standingOf(parts, discussed);
  const { latest, listeners, isBusy } = standing;
  const [last] = latest;
  const isSinceAsked = last && post.createdAt >= (applicationOf(last)?.at ?? 0) - FORGE_CLOCK_STEP_MS;
  // It was written during the task, and is seen too late for it.
  const wasMissed =
    post.createdAt < Date.parse(last?.finishedAt ?? '') || (await wasAcknowledged(parts.db, discussed.key, post));
  const isHeard = isSinceAsked && (listeners.length > 0 || isBusy || wasMissed);
  const venue: Venue = {
    key: discussed.key,
    members: discussed.tracker,
    hears: isHeard ? 'requests' : last ? 'commands' : 'mentions',
    isAsked: listeners.some(awaitsInput),
    async lastRequestOf(login) {
      const said = await parts.messages.ofItems([...new Set(latest.map(({ workItemId }) => workItemId))]);
      const message = lastMessageOf(said, login);
      return message ? [message] : null;
    },
  };
  return screenRequest(parts, venue, [post], (request) => serve(parts, discussed, standing, request));
}

async function serve(parts: IssueIntakeParts, discussed: Discussed, standing: Standing, request: CommentRequest) {
  const {
    command,
    posts: [post],
  } = request;
  if (!discussed.issue.open) return refusal('The issue is closed; reopen it, and ask again.');
  if (command) return commandHandling(parts, standing, command);
  if (!post) return null;
  if (standing.listeners.length > 0) return messageHandling(parts, standing.listeners, post);
  const followUp = await followUpHandling(parts, standing, post);
  if (followUp || standing.isBusy) return followUp;
  if (!request.mentionsUs) return refusal('The work had ended by then; mention `@pullwright` to start more.');
  const start = await startByMention(parts, discussed, post);
  return { reaction: 'eyes', act: start } satisfies Handling;
}

function commandHandling(
  parts: IntakeParts,
  { item, latest, underWay }: Standing,
  command: NonNullable<CommentRequest['command']>,
): Handling {
  const { name } = command.reading;
  if (name === 'stop') {
    return {
      reaction: '+1',
      async act(trx) {
        for (const { id } of underWay) await parts.tasks.cancel(id, 'cancelled_by_user', trx);
        return underWay.length > 0 ? null : '**Nothing to stop.** No task is running or queued here.';
      },
    };
  }
  if (name !== 'retry') return refusal(`${code(`/${name}`)} works on a pull request. \`/help\` lists what works here.`);
  const isOver = item?.state === 'merged' || item?.reason === 'pull_request_closed';
  const targets = latest.filter((task) => !isOver && isRetryable(task));
  if (targets.length > 0) return retryHandling(parts, targets, command);
  return refusal(
    underWay.length > 0
      ? 'The work is under way.'
      : 'Nothing here is left to retry; mention `@pullwright` with what you want.',
  );
}

async function followUpHandling(
  { followUp }: IssueIntakeParts,
  { latest }: Standing,
  post: Post,
): Promise<Handling | null> {
  const opener = latest.find(({ pullRequest }) => pullRequest !== null);
  if (!opener?.pullRequest) return null;
  const request = {
    instruction: (await visibleText(post.body)) || 'See the issue.',
    requestedBy: post.author?.login ?? '',
    idempotencyKey: `${opener.workItemId} ${post.key}`,
  };
  const task = await followUp(opener, request).catch((error) =>
    hasCode(error, 'conflict', 'not_found') ? null : Promise.reject(error),
  );
  const link = `[pull request ${pullReference(opener.pullRequest)}](${opener.pullRequest.url})`;
  return task && { reaction: 'eyes', act: async () => `**Taken up** on ${link}.` };
}
