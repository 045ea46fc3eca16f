import type { ForgeRepository } from '../forge/index.js';
import type { Database } from '../store/index.js';
import { knownCommentId, type PendingWrite, rememberCommentId } from './pending.js';
import type { ForgeWrite } from './types.js';

/** What the forge's adapter adds around a marker. */
const MARKER_ROOM = 64;
const CUT_NOTICE = '\n\n… (cut to fit)';

export const writeDescriptions: Record<ForgeWrite['kind'], string> = {
  comment: 'A comment',
  labels: 'A change of labels',
  request_review: 'A request for review',
  commit_status: 'A commit status',
};

/** A local repository has nowhere to put any of these, so nothing is sent. */
export async function send(db: Database, forge: ForgeRepository, pending: PendingWrite, write: ForgeWrite) {
  const { tracker, pullRequests } = forge;
  switch (write.kind) {
    case 'comment': {
      if (!tracker) return;
      const body = cutToFit(write.body, tracker.maxBodyLength - write.marker.length - MARKER_ROOM);
      const knownId = await knownCommentId(db, pending);
      const { id } = await tracker.ensureComment(pending.number, write.marker, body, knownId);
      if (id !== knownId) await rememberCommentId(db, pending, id);
      return;
    }
    case 'labels':
      return tracker?.changeLabels(pending.number, { add: write.add, remove: write.remove });
    case 'request_review':
      return pullRequests?.requestReview(pending.number, write.login);
    case 'commit_status': {
      const { kind: _, commit, ...status } = write;
      return pullRequests?.setCommitStatus(commit, status);
    }
  }
}

function cutToFit(body: string, limit: number): string {
  if (body.length <= limit) return body;
  return body.slice(0, limit - CUT_NOTICE.length).replace(/[\ud800-\udbff]$/, '') + CUT_NOTICE;
}
