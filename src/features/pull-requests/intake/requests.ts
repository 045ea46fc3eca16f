import { PullwrightError } from '../../../contract/index.js';
import { awaitsInput, lastMessageOf, type Remark, takesMessages } from '../../../engine/conversation/index.js';
import {
  CLOCK_SLACK_MS,
  type CommentRequest,
  currentApplications,
  decidedEvents,
  type Handling,
  isRetryable,
  listensSince,
  respond,
  retryHandling,
  screenRequest,
  toRemark,
  type Venue,
} from '../../../engine/intake/index.js';
import { continuingRetries, isUnderWay, openedPull, type Task } from '../../../engine/tasks/index.js';
import { remarksOf } from '../input.js';
import { type PullPost, postsOn } from '../posts.js';
import { finishesWork } from '../verdict.js';
import { planFollowUp, planners } from './plan.js';
import { carryOut } from './respond.js';
import type { WatchedPull } from './watched.js';

/** Decides each new comment and review of a pull request, once and for all. */
export async function takeRequests(watched: WatchedPull): Promise<{ isComplete: boolean }> {
  const { parts, pullRequests, pull, key, repository } = watched;
  // Listed first: a task that one of these comments makes does not take the next one as a message.
  const history = await watched.history();
  const known = [...history, ...(await continuingRetries(parts.tasks, history))];
  const tendedSince = history.some(openedPull) ? 0 : await labelledAt(watched);
  const since = Math.min(tendedSince ?? Number.POSITIVE_INFINITY, await listensSince(parts.db, repository));
  // The timeline lags behind the label, and tells which comments were meant for us.
  if (tendedSince === null && watched.isLabelled) return { isComplete: false };

  const decided = await decidedEvents(parts.db, key);
  const batches = new Map<string, [PullPost, ...PullPost[]]>();
  for (const post of await postsOn(pullRequests, pull.number)) {
    // The marker, not the author, tells what this or any other Pullwright wrote: the token may be a person's.
    if (post.marker !== null || post.createdAt < since || decided.has(post.key)) continue;
    if (!batches.get(post.batch)?.push(post)) batches.set(post.batch, [post]);
  }

  for (const posts of batches.values()) {
    const listener = await listenerAmong(watched, known);
    const isTended = listener !== null || (tendedSince !== null && posts[0].createdAt >= tendedSince);
    const venue: Venue = {
      key,
      members: pullRequests,
      hears: isTended ? 'requests' : history.length > 0 ? 'commands' : 'mentions',
      isAsked: listener !== null && awaitsInput(listener),
      lastRequestOf: (login) => lastRequestOf(watched, login),
    };
    const decision = await screenRequest(parts, venue, posts, (request) => serve(watched, request, listener));
    if (decision) await respond(parts, key, posts, decision);
  }
  return { isComplete: true };
}

/** What people said before they called us in was not meant for us. */
async function labelledAt({ parts, repository, pullRequests, pull, isLabelled }: WatchedPull): Promise<number | null> {
  const events = isLabelled ? await pullRequests.labelEvents(pull.number) : [];
  const [first] = currentApplications(pull, events, parts.triggers).applications;
  return first ? Math.max(first.event.at, Date.parse(repository.addedAt) - CLOCK_SLACK_MS) : null;
}

/** The task that a plain comment is a message to: the newest, if it has asked a question or is changing files. */
async function listenerAmong(watched: WatchedPull, known: Task[]): Promise<Task | null> {
  const history = await watched.history();
  const all = [...history, ...(await continuingRetries(watched.parts.tasks, history))];
  // A review or an update from the base leaves a question open.
  const last = all
    .sort((one, other) => one.createdAt.localeCompare(other.createdAt))
    .findLast((task) => finishesWork(task) || awaitsInput(task));
  if (!last || !takesMessages(last) || !known.some(({ workId }) => workId === last.workId)) return null;
  const continues = last.replacesTaskId !== null || last.state !== 'queued';
  return awaitsInput(last) || (continues && finishesWork(last)) ? last : null;
}

async function lastRequestOf(watched: WatchedPull, login: string): Promise<Remark[] | null> {
  const history = await watched.history();
  const last = history.findLast((task) => task.requestedBy === login);
  const messages = await watched.parts.messages.ofItems([...new Set(history.map(({ workItemId }) => workItemId))]);
  const message = lastMessageOf(messages, login);
  if (message && message.at >= ((last && remarksOf(last)[0]?.at) ?? 0)) return [message];
  return last && [null, 'done', 'needs_review', 'answered', 'no_changes'].includes(last.outcome)
    ? remarksOf(last)
    : null;
}

async function serve(
  watched: WatchedPull,
  { author, posts, command }: CommentRequest,
  listener: Task | null,
): Promise<Handling> {
  const { parts } = watched;
  const remarks = (text: string) =>
    posts.map((post) => toRemark(post === command?.post ? { ...post, body: text } : post));
  if (command?.reading.name === 'retry') return retryHandling(parts, [await retryTarget(watched)], command);
  const planner = command && planners[command.reading.name];
  const plan = await (command && planner
    ? planner(watched, command.reading, remarks)
    : planFollowUp(watched, remarks('')));
  return {
    reaction: plan.tasks.length > 0 ? 'eyes' : '+1',
    async act(trx) {
      // It may have begun to publish meanwhile.
      let task = !command && listener && (await parts.tasks.get(listener.id, trx));
      if (!task || !takesMessages(task)) return carryOut(watched, trx, plan, author.login);
      for (const remark of remarks('')) task = await parts.messages.send(trx, task.id, remark);
      return null;
    },
  };
}

async function retryTarget(watched: WatchedPull): Promise<Task> {
  const history = await watched.history();
  const all = [...history, ...(await continuingRetries(watched.parts.tasks, history))];
  if (all.some(isUnderWay)) throw new PullwrightError('conflict', 'The work is under way.');
  // What ended before the last commit has been overtaken by it.
  const target = all
    .slice(
      Math.max(
        0,
        all.findLastIndex(({ commit }) => commit !== null),
      ),
    )
    .findLast(isRetryable);
  if (target) return target;
  throw new PullwrightError('conflict', 'Nothing here is left to retry; say in a comment what you want changed.');
}
