import type { ForgeRepository, PullRequests } from '../../adapters/forges/index.js';
import type { Discussions, Tracker } from '../../adapters/trackers/index.js';
import { issueNumberOf, isTransient } from '../../contract/index.js';
import type { Database } from '../../platform/database/index.js';
import { knownCommentId, type PendingWrite, rememberCommentId } from './pending.js';
import { parseSubject } from './subject.js';
import type { ForgeWrite } from './types.js';

const writeNames: Record<ForgeWrite['kind'], string> = {
  comment: 'A comment',
  reply: 'A reply',
  labels: 'A change of labels',
  reaction: 'A reaction',
  link: 'A link to a pull request',
  request_review: 'A request for review',
  commit_status: 'A commit status',
};

const writeOf = (pending: PendingWrite): ForgeWrite => JSON.parse(pending.write);

export function describeWrite(pending: PendingWrite, repository: { forge: string; name: string }): string {
  const subject = parseSubject(pending.subject);
  const name = 'pullNumber' in subject ? String(subject.pullNumber) : subject.issueKey;
  const sign = 'pullNumber' in subject && repository.forge === 'gitlab' ? '!' : '#';
  return `${writeNames[writeOf(pending).kind]} on ${issueNumberOf(name) ? `${repository.name}${sign}${name}` : name}`;
}

/** A local repository has nowhere to put any of these, so nothing is sent. The other side cuts a body to its limit. */
export async function send(
  db: Database,
  { tracker, forge: { pullRequests } }: { tracker: Tracker | null; forge: ForgeRepository },
  pending: PendingWrite,
): Promise<void> {
  const subject = parseSubject(pending.subject);
  const write = writeOf(pending);
  if ('pullNumber' in subject) return pullRequests ? toPull(db, pullRequests, subject.pullNumber, pending) : undefined;
  if (write.kind === 'labels') return tracker?.changeLabels(subject.issueKey, { add: write.add, remove: write.remove });
  if (write.kind === 'link') return tracker?.ensureLink?.(subject.issueKey, { url: write.url, title: write.title });
  if (tracker) await toDiscussion(db, tracker, subject.issueKey, pending);
}

async function toPull(db: Database, pullRequests: PullRequests, number: number, pending: PendingWrite) {
  const write = writeOf(pending);
  if (write.kind === 'reply') return pullRequests.ensureReply(number, write.thread, write.marker, write.body);
  if (write.kind === 'request_review') return pullRequests.requestReview(number, write.login);
  if (write.kind !== 'commit_status') return toDiscussion(db, pullRequests, number, pending);
  const { kind: _, commit, ...status } = write;
  return pullRequests.setCommitStatus(commit, status);
}

async function toDiscussion<Key>(db: Database, discussions: Discussions<Key>, key: Key, pending: PendingWrite) {
  const write = writeOf(pending);
  if (write.kind === 'comment') {
    const knownId = await knownCommentId(db, pending);
    const { id } = await discussions.ensureComment(key, write.marker, write.body, knownId);
    if (id !== knownId) await rememberCommentId(db, pending, id);
  } else if (write.kind === 'reaction') {
    // A reaction is a courtesy: one to a comment that was deleted must not hold up the writes behind it.
    await discussions.react(key, write.comment, write.reaction).catch((error) => {
      if (isTransient(error)) throw error;
    });
  }
}
