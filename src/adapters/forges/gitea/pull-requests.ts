import { hasCode } from '../../../contract/index.js';
import type { Discussions } from '../../trackers/index.js';
import { downloadFile } from '../rest/download.js';
import { refusedWith, tolerate } from '../rest/failures.js';
import { cut } from '../rest/markers.js';
import type { Scope } from '../rest/scope.js';
import { withoutTeamMentions } from '../rest/teams.js';
import { toPullRequest, type WirePull } from '../rest/wire.js';
import type { PullRequest, PullRequestDraft, PullRequests } from '../types.js';
import { giteaChecks } from './checks.js';
import { giteaFiles } from './files.js';
import { giteaMerging } from './merging.js';
import type { OpenLists } from './open-list.js';
import { giteaReviews } from './reviews.js';
import { brokenRules } from './rules.js';
import { MAX_BODY_LENGTH, MAX_TITLE_LENGTH } from './tracker.js';

/** On Gitea a draft is a title that starts like this. */
const DRAFT_PREFIX = /^(?:WIP:|\[WIP\])\s*/i;

export function giteaPullRequests(scope: Scope, discussions: Discussions<number>, openLists: OpenLists): PullRequests {
  const read = (pull: WirePull): PullRequest => ({
    ...toPullRequest(pull, scope),
    title: pull.title.replace(DRAFT_PREFIX, ''),
    draft: pull.draft ?? DRAFT_PREFIX.test(pull.title),
    // Once the branch is deleted, `ref` turns into refs/pull/N/head.
    headBranch: pull.head.label || pull.head.ref,
  });

  async function oldestOpen(headBranch: string): Promise<WirePull | undefined> {
    const open = await scope.list<WirePull>('/pulls', { state: 'open' });
    const ours = open.filter((pull) => !read(pull).fork && pull.head.ref === headBranch);
    return ours.sort((one, other) => one.number - other.number)[0];
  }

  /** The lookup by branch gives only one, which may be closed or miss one whose base was changed. */
  async function existing({ baseBranch: base, headBranch }: PullRequestDraft): Promise<WirePull | null> {
    return (
      (await oldestOpen(headBranch)) ?? scope.find('/pulls/{base}/{+head}', { base, head: escapePath(headBranch) })
    );
  }

  /** Gitea's check for a duplicate misses one that another process makes at the same moment. The later one yields. */
  async function create(head: string, base: string, text: object): Promise<WirePull> {
    const created = await scope.write<WirePull>('POST', '/pulls', { head, base, ...text });
    const oldest = await oldestOpen(head);
    if (!oldest || oldest.number >= created.number) return created;
    await scope.write('PATCH', '/pulls/{number}', { number: created.number, state: 'closed' });
    return oldest;
  }

  async function ensure(draft: PullRequestDraft, mayRetry = true): Promise<PullRequest> {
    const title = cut(`${draft.draft ? 'WIP: ' : ''}${draft.title.replace(DRAFT_PREFIX, '')}`, MAX_TITLE_LENGTH);
    const pull = await existing(draft);
    const text = { title, body: cut(await withoutTeamMentions(scope, draft.body, pull?.body ?? ''), MAX_BODY_LENGTH) };
    if (pull && (pull.state !== 'open' || (pull.title === text.title && pull.body === text.body))) return read(pull);
    if (pull) return read(await scope.write('PATCH', '/pulls/{number}', { number: pull.number, ...text }));
    try {
      return read(await create(draft.headBranch, draft.baseBranch, text));
    } catch (error) {
      if (mayRetry && refusedWith(error, 409)) return ensure(draft, false);
      throw error;
    }
  }

  return {
    ...discussions,
    ...giteaReviews(scope),
    ...giteaFiles(scope, discussions),
    ...giteaChecks(scope),
    ...giteaMerging(scope),
    brokenRules: (push) => brokenRules(scope, push),
    listOpen: async () => (await openLists.pulls<WirePull>(scope)).map(read),
    async get(number) {
      const pull = await scope.find<WirePull>('/pulls/{number}', { number });
      return pull && read(pull);
    },
    ensure: (draft) => scope.withLock(`pull ${draft.headBranch}`, () => ensure(draft)),
    async close(number) {
      await scope.write('PATCH', '/pulls/{number}', { number, state: 'closed' });
    },
    async diff(number, maxBytes) {
      const address = `${scope.api.options.baseUrl}/repos/${scope.name}/pulls/${number}.diff`;
      const file = await downloadFile(scope, address, maxBytes, () => false).catch((error) =>
        hasCode(error, 'too_large') ? null : Promise.reject(error),
      );
      return file?.data.toString() ?? null;
    },

    async requestReview(number, login) {
      await scope
        .write('POST', '/pulls/{number}/requested_reviewers', { number, reviewers: [login] })
        .catch(tolerate(404, 422));
    },
    async setCommitStatus(sha, { context, state, description, url }) {
      await scope.write('POST', '/statuses/{sha}', { sha, context, state, description, target_url: url });
    },
  };
}

const escapePath = (path: string) => path.split('/').map(encodeURIComponent).join('/');
