import type { ForgeRepository } from '../../adapters/forges/index.js';
import { isTransient } from '../../contract/index.js';
import type { Database } from '../../platform/database/index.js';
import { knownCommentId, type PendingWrite, rememberCommentId } from './pending.js';
import type { ForgeWrite } from './types.js';

export const writeDescriptions: Record<ForgeWrite['kind'], string> = {
  comment: 'A comment',
  labels: 'A change of labels',
  reaction: 'A reaction',
  request_review: 'A request for review',
  commit_status: 'A commit status',
};

/** A local repository has nowhere to put any of these, so nothing is sent. The forge cuts a body to its limit. */
export async function send(db: Database, forge: ForgeRepository, pending: PendingWrite, write: ForgeWrite) {
  const { tracker, pullRequests } = forge;
  switch (write.kind) {
    case 'comment': {
      if (!tracker) return;
      const knownId = await knownCommentId(db, pending);
      const { id } = await tracker.ensureComment(pending.number, write.marker, write.body, knownId);
      if (id !== knownId) await rememberCommentId(db, pending, id);
      return;
    }
    case 'labels':
      return tracker?.changeLabels(pending.number, { add: write.add, remove: write.remove });
    case 'reaction':
      // A reaction is a courtesy: one to a comment that was deleted must not hold up the writes behind it.
      return tracker?.react(write.comment, write.reaction).catch((error) => {
        if (isTransient(error)) throw error;
      });
    case 'request_review':
      return pullRequests?.requestReview(pending.number, write.login);
    case 'commit_status': {
      const { kind: _, commit, ...status } = write;
      return pullRequests?.setCommitStatus(commit, status);
    }
  }
}
