import { refusedWith } from '../rest/failures.js';
import type { Scope } from '../rest/scope.js';
import type { WirePull } from '../rest/wire.js';
import type { MergeOutcome, PullRequests } from '../types.js';

function settled(pull: WirePull, commit: string): MergeOutcome | null {
  if (pull.head.sha !== commit) return { status: 'head_moved' };
  if (pull.state === 'open') return null;
  return { status: pull.merged_at ? 'merged' : 'closed' };
}

export function giteaMerging(scope: Scope): Pick<PullRequests, 'mergeability' | 'merge'> {
  const get = (number: number) => scope.get<WirePull & { mergeable: boolean }>('/pulls/{number}', { number });

  return {
    async mergeability(number) {
      const { mergeable, draft } = await get(number);
      // A draft is never mergeable, conflict or not.
      return mergeable ? 'clean' : draft ? 'unknown' : 'conflicting';
    },
    async merge(number, { commit, method }) {
      const outcome = settled(await get(number), commit);
      if (outcome) return outcome;
      try {
        // Without force_merge, the branch's rules hold for an administrator too.
        await scope.write('POST', '/pulls/{number}/merge', {
          number,
          Do: method,
          head_commit_id: commit,
          force_merge: false,
        });
        return { status: 'merged' };
      } catch (error) {
        if (!refusedWith(error, 405, 409)) throw error;
        return settled(await get(number), commit) ?? { status: 'waiting', reason: `${error.detail}.` };
      }
    },
  };
}
