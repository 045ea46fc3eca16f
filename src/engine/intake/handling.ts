import type { Database } from '../../platform/database/index.js';
import { takesMessages } from '../conversation/index.js';
import type { Outbox } from '../outbox/index.js';
import type { Task } from '../tasks/index.js';
import { decideOnce, type SubjectKey } from './events.js';
import type { IntakeParts } from './parts.js';
import { type Post, toRemark } from './post.js';

/** What a request comes to. */
export interface Handling {
  reaction: 'eyes' | '+1' | 'confused';
  /** In the transaction that records the request. It may give a reply. */
  act?(trx: Database): Promise<string | null | undefined>;
  /** Replies with the same marker are one comment. */
  marker?: string;
}

export const refusal = (reason: string): Handling => ({
  reaction: 'confused',
  act: async () => `**Not started.** ${reason}`,
});

/** A review's own text takes no reaction. */
export async function react(
  outbox: Outbox,
  db: Database,
  key: SubjectKey,
  posts: Post[],
  reaction: Handling['reaction'],
) {
  const post = posts.find(({ kind }) => kind !== 'review');
  if (!post) return;
  const write = { kind: 'reaction', comment: { id: post.id, onLine: post.kind === 'line' }, reaction } as const;
  await outbox.add(db, {
    repositoryId: key.repository_id,
    subject: key.subject,
    taskId: null,
    write,
    topic: `reaction:${post.key}`,
  });
}

/** Whether a post that is still undecided was seen before, and had to wait. */
export async function wasAcknowledged(db: Database, key: SubjectKey, post: Post): Promise<boolean> {
  const topics = db.selectFrom('outbox_topics').select('topic');
  return (
    (await topics.where((row) => row.and({ ...key, topic: `reaction:${post.key}` })).executeTakeFirst()) !== undefined
  );
}

/** Passes a comment on to these tasks. */
export function messageHandling({ tasks, messages }: IntakeParts, listeners: Task[], post: Post): Handling {
  return {
    reaction: 'eyes',
    async act(trx) {
      let heard = 0;
      for (const { id } of listeners) {
        if (!takesMessages(await tasks.get(id, trx))) continue;
        await messages.send(trx, id, toRemark(post));
        heard++;
      }
      return heard > 0
        ? null
        : '**Too late for this run.** Its work was being published; ask again on the pull request.';
    },
  };
}

/** Records the decision on a comment, or on the parts of one review, and carries it out: once, whoever else tries. */
export async function respond(
  { db, outbox, logger }: IntakeParts,
  key: SubjectKey,
  posts: [Post, ...Post[]],
  decision: Handling | { skipped: string },
): Promise<void> {
  const [events, by] = [posts.map((post) => post.key), posts[0].author?.login];
  const facts = { repositoryId: key.repository_id, subject: key.subject, events, by };
  if ('skipped' in decision) {
    if (await decideOnce(db, key, { events })) logger.info(facts, `Not started: ${decision.skipped}`);
    return;
  }
  const { reaction, act, marker = `reply-${posts[0].key}` } = decision;
  const isTaken = await decideOnce(db, key, { events, takenFrom: by }, async (trx) => {
    await react(outbox, trx, key, posts, reaction);
    const body = await act?.(trx);
    const about = { repositoryId: key.repository_id, subject: key.subject, taskId: null };
    if (body) await outbox.add(trx, { ...about, write: { kind: 'comment', marker, body } });
  });
  if (isTaken) logger.info(facts, 'Took a request');
}
