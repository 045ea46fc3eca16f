import { refusedWith } from '../rest/failures.js';
import type { Scope } from '../rest/scope.js';
import type { MergeOutcome, PullRequests } from '../types.js';
import { graphql } from './graphql.js';

const STATE = `query MergeState($owner: String!, $repo: String!, $number: Int!) {
  repository(owner: $owner, name: $repo) {
    pullRequest(number: $number) {
      id state isDraft headRefOid reviewDecision mergeStateStatus isMergeQueueEnabled isInMergeQueue
    }
  }
}`;

const ENQUEUE = `mutation($id: ID!, $commit: GitObjectID!) {
  enqueuePullRequest(input: { pullRequestId: $id, expectedHeadOid: $commit }) { clientMutationId }
}`;

interface MergeState {
  id: string;
  state: 'OPEN' | 'CLOSED' | 'MERGED';
  isDraft: boolean;
  headRefOid: string;
  reviewDecision: 'APPROVED' | 'CHANGES_REQUESTED' | 'REVIEW_REQUIRED' | null;
  mergeStateStatus: string;
  isMergeQueueEnabled: boolean;
  isInMergeQueue: boolean;
}

const OBSTACLES: Record<string, string> = {
  BEHIND: 'The branch must be brought up to date with its base.',
  BLOCKED: "The base branch's rules are not met yet.",
  DIRTY: 'The branch conflicts with its base.',
  UNSTABLE: 'A check has not passed.',
};

/** An administrator's token can merge past the rules, so GitHub's refusal cannot be relied on: we look first. */
function obstacle({ isDraft, reviewDecision, mergeStateStatus }: MergeState): string | null {
  if (isDraft) return 'The pull request is a draft.';
  if (reviewDecision && reviewDecision !== 'APPROVED') return 'An approving review is missing.';
  if (mergeStateStatus === 'CLEAN' || mergeStateStatus === 'HAS_HOOKS') return null;
  return OBSTACLES[mergeStateStatus] ?? 'GitHub has not yet worked out whether it can be merged.';
}

export function githubMerging(scope: Scope): Pick<PullRequests, 'mergeability' | 'merge'> {
  return {
    async mergeability(number) {
      const { mergeable } = await scope.get<{ mergeable: boolean | null }>('/pulls/{pull_number}', {
        pull_number: number,
      });
      return mergeable === null ? 'unknown' : mergeable ? 'clean' : 'conflicting';
    },
    async merge(number, { commit, method }): Promise<MergeOutcome> {
      const variables = { owner: scope.owner, repo: scope.repo, number };
      const { repository } = await graphql<{ repository: { pullRequest: MergeState } }>(scope.api, STATE, variables);
      const pull = repository.pullRequest;
      if (pull.headRefOid !== commit) return { status: 'head_moved' };
      if (pull.state !== 'OPEN') return { status: pull.state === 'MERGED' ? 'merged' : 'closed' };
      if (pull.isInMergeQueue) return { status: 'queued' };
      const reason = obstacle(pull);
      if (reason) return { status: 'waiting', reason };
      if (pull.isMergeQueueEnabled) {
        await graphql(scope.api, ENQUEUE, { id: pull.id, commit });
        return { status: 'queued' };
      }
      try {
        await scope.write('PUT', '/pulls/{pull_number}/merge', {
          pull_number: number,
          sha: commit,
          merge_method: method,
        });
        return { status: 'merged' };
      } catch (error) {
        if (refusedWith(error, 409)) return { status: 'head_moved' };
        if (refusedWith(error, 405)) return { status: 'waiting', reason: `${error.detail}.` };
        throw error;
      }
    },
  };
}
