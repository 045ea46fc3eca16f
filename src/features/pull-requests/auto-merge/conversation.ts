import type { Review } from '../../../adapters/forges/index.js';
import type { Members } from '../../../adapters/trackers/index.js';
import type { Message } from '../../../engine/conversation/index.js';
import { isPerson, ownNames, readComment, readIntent } from '../../../engine/intake/index.js';
import type { Task } from '../../../engine/tasks/index.js';
import { code } from '../../../platform/markdown/index.js';
import { remarksOf } from '../input.js';
import type { PullPost } from '../posts.js';
import { type Obstacle, waiting } from './verdict.js';

interface Conversation {
  posts: PullPost[];
  /** The keys of the posts that intake has decided on. */
  decided: Map<string, number>;
  /** Those that reached a task while it ran, or answered its question. */
  messages: Message[];
  history: Task[];
  /** Of the head. */
  approval: Review | null;
}

/**
 * A maintainer's comment holds the merge until it is served: a command once it is taken, and anything else once a
 * change was pushed for it. One that led to no change may be an objection, so only a later approval lifts that.
 */
export async function commentObstacle(conversation: Conversation, members: Members): Promise<Obstacle | null> {
  const { posts, decided, messages, history, approval } = conversation;
  const self = await members.self();
  const served = history.filter(({ commit }) => commit !== null);
  for (const { key, author, body, marker, asksNothing, createdAt, url } of posts) {
    if (marker !== null || !isPerson(author, self)) continue;
    const intent = await readIntent(body);
    if (intent === 'courtesy' || (asksNothing && intent !== 'objection') || !(await members.canWrite(author))) continue;

    const comment = `${url ? `[A comment](${url})` : 'A comment'} by ${code(author.login)}`;
    if (!decided.has(key)) return waiting(`${comment} has not been read yet.`);
    if (approval && approval.submittedAt > createdAt) continue;
    const isServed =
      (await readComment(body, ownNames(self))).kind.endsWith('command') ||
      messages.some(
        (message) => message.key === key && message.isHeard && served.some(({ workId }) => workId === message.workId),
      ) ||
      served.some((task) =>
        remarksOf(task).some((remark) => remark.author === author.login && remark.at === createdAt),
      );
    if (isServed && intent !== 'objection') continue;
    const problem = intent === 'objection' ? 'asks not to merge' : 'has led to no change';
    return waiting(`${comment} ${problem}. Approve the pull request to let it be merged.`);
  }
  return null;
}
