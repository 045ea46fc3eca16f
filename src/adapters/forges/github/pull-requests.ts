import { hasCode } from '../../../contract/index.js';
import type { Discussions } from '../../trackers/index.js';
import { refusedWith, tolerate } from '../rest/failures.js';
import { cut } from '../rest/markers.js';
import type { Scope } from '../rest/scope.js';
import { withoutTeamMentions } from '../rest/teams.js';
import { toPullRequest, type WirePull, type WireRepository } from '../rest/wire.js';
import type { PullRequestDraft, PullRequests } from '../types.js';
import { githubChecks } from './checks.js';
import { githubFiles } from './files.js';
import { graphql } from './graphql.js';
import { githubMerging } from './merging.js';
import { githubReviews } from './reviews.js';
import { brokenRules } from './rules.js';
import { MAX_BODY_LENGTH, MAX_TITLE_LENGTH } from './tracker.js';

const MAX_STATUS_DESCRIPTION_LENGTH = 140;

export function githubPullRequests(scope: Scope, discussions: Discussions<number>): PullRequests {
  async function existing({ headBranch }: PullRequestDraft): Promise<WirePull | undefined> {
    // The owner as it is now: after a transfer, the old name would match nothing.
    const [owner] = (await scope.get<WireRepository>('')).full_name.split('/');
    const pulls = await scope.list<WirePull>('/pulls', { state: 'all', head: `${owner}:${headBranch}` });
    const ours = pulls.filter(({ head, base }) => head.ref === headBranch && head.repo?.id === base.repo.id);
    return ours.find(({ state }) => state === 'open') ?? ours[0];
  }

  /** Only GraphQL can do this. Where the plan has no drafts, the pull request stays an ordinary one. */
  async function setDraft(pull: WirePull, draft: boolean): Promise<WirePull> {
    const mutation = draft ? 'convertPullRequestToDraft' : 'markPullRequestReadyForReview';
    const query = `mutation($id: ID!) { ${mutation}(input: { pullRequestId: $id }) { clientMutationId } }`;
    try {
      await graphql(scope.api, query, { id: pull.node_id });
      return { ...pull, draft };
    } catch (error) {
      if (draft && hasCode(error, 'forge_rejected')) return pull;
      throw error;
    }
  }

  async function update(pull: WirePull, { title, body, draft }: PullRequestDraft): Promise<WirePull> {
    if (pull.state !== 'open') return pull;
    const updated =
      pull.title === title && (pull.body ?? '') === body
        ? pull
        : await scope.write<WirePull>('PATCH', '/pulls/{pull_number}', { pull_number: pull.number, title, body });
    return Boolean(updated.draft) === draft ? updated : setDraft(updated, draft);
  }

  async function create(wanted: PullRequestDraft): Promise<WirePull> {
    const { title, body, draft, headBranch: head, baseBranch: base } = wanted;
    try {
      return await scope.write<WirePull>('POST', '/pulls', { title, body, draft, head, base });
    } catch (error) {
      if (!refusedWith(error, 422)) throw error;
      if (draft && /draft pull requests/i.test(error.detail)) return create({ ...wanted, draft: false });
      const rival = await existing(wanted);
      if (rival) return update(rival, wanted);
      throw error;
    }
  }

  return {
    ...discussions,
    ...githubReviews(scope),
    ...githubFiles(scope, discussions),
    ...githubChecks(scope),
    ...githubMerging(scope),
    brokenRules: (push) => brokenRules(scope, push),
    listOpen: async () =>
      (await scope.list<WirePull>('/pulls', { state: 'open' })).map((pull) => toPullRequest(pull, scope)),
    async get(number) {
      const pull = await scope.find<WirePull>('/pulls/{pull_number}', { pull_number: number });
      return pull && toPullRequest(pull, scope);
    },
    async ensure(draft) {
      const pull = await existing(draft);
      const body = cut(await withoutTeamMentions(scope, draft.body, pull?.body ?? ''), MAX_BODY_LENGTH);
      const wanted = { ...draft, title: cut(draft.title, MAX_TITLE_LENGTH), body };
      return toPullRequest(await (pull ? update(pull, wanted) : create(wanted)), scope);
    },
    async close(number) {
      await scope.write('PATCH', '/pulls/{pull_number}', { pull_number: number, state: 'closed' });
    },
    async requestReview(number, login) {
      await scope
        .write('POST', '/pulls/{pull_number}/requested_reviewers', { pull_number: number, reviewers: [login] })
        .catch(tolerate(422));
    },
    async setCommitStatus(sha, { context, state, description, url }) {
      // GitHub refuses a description with characters outside the Basic Multilingual Plane.
      const short = cut(description.replace(/[\u{10000}-\u{10FFFF}]/gu, ''), MAX_STATUS_DESCRIPTION_LENGTH);
      await scope.write('POST', '/statuses/{sha}', { sha, context, state, description: short, target_url: url });
    },
  };
}
