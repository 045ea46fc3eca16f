import type { PullRequest } from '../../../adapters/forges/index.js';
import { hasCode, type Repository } from '../../../contract/index.js';
import { readWorkflow } from '../../../domain/repo-config/index.js';
import {
  CLOCK_SLACK_MS,
  currentApplications,
  fingerprintOf,
  forgetSeen,
  markSeen,
  sameLabel,
} from '../../../engine/intake/index.js';
import { onPull } from '../../../engine/outbox/index.js';
import { openedPull } from '../../../engine/tasks/index.js';
import { decidedEvents } from '../history.js';
import { type PullPost, postsOn } from '../posts.js';
import { followApproval } from './approval.js';
import { considerRequest } from './requests.js';
import { type Base, keepUp } from './upkeep.js';
import { type PullIntakeParts, WatchedPull } from './watched.js';

const asIssue = ({ updatedAt, labels }: PullRequest) => ({ updatedAt, labels, open: true });

/** One pass over pull requests of a repository. Polls and webhooks both end here, and any number is harmless. */
export class PullsComparison {
  private readonly bases = new Map<string, Base | null>();

  constructor(
    private readonly parts: PullIntakeParts,
    private readonly repository: Repository,
  ) {}

  /** While the `listed` one still has the `settled` fingerprint, its comments are not read. */
  async at(number: number, listed?: PullRequest, settled?: string): Promise<void> {
    const { db, repos, tasks, triggers, workItems } = this.parts;
    const { pullRequests } = repos.forge(this.repository);
    if (!pullRequests) return;
    const seen = { repository_id: this.repository.id, subject: onPull(number) };
    const readAt = Date.now();
    const pull = listed ?? (await pullRequests.get(number));
    const item = await workItems.find(this.repository.id, 'pull_request', String(number));
    // It was closed, merged or reopened.
    if (item && (pull?.state !== 'open' || item.state === 'closed')) await workItems.requestReconcile(db, item.id);
    if (pull?.state !== 'open') return forgetSeen(db, seen);

    const published = await tasks.list({ repositoryIds: [this.repository.id], pullNumber: number });
    const ours = published.some(openedPull);
    const hasConcerns = published.some(({ commit, concerns }) => commit === pull.headCommit && concerns.length > 0);
    const labelled = pull.labels.some((label) => triggers.some((trigger) => sameLabel(label, trigger)));
    if (!this.repository.watched || !(ours || labelled || hasConcerns)) return;
    const changed = fingerprintOf(asIssue(pull)) !== settled;
    // The list does not say for sure whether a fork takes our pushes.
    const exact = listed?.fork && changed ? await pullRequests.get(number) : pull;
    const watched = new WatchedPull(this.parts, this.repository, pullRequests, exact ?? pull);
    if (changed && (ours || labelled)) {
      const since = ours ? 0 : await this.labelledAt(watched);
      if (since !== null) await this.readRequests(watched, since);
      await markSeen(db, seen, asIssue(pull), { at: readAt, complete: since !== null });
    }
    // Every time: dismissing a review does not always move the fingerprint.
    if (hasConcerns) await followApproval(watched);
    const base = ours && (await this.base(pull.baseBranch));
    if (base) await keepUp(watched, base);
  }

  /** What people said before they called us in was not meant for us. Null while the timeline lacks the label. */
  private async labelledAt({ pullRequests, pull }: WatchedPull): Promise<number | null> {
    const events = await pullRequests.labelEvents(pull.number);
    const [first] = currentApplications(pull, events, this.parts.triggers).applications;
    return first ? Math.max(first.event.at, Date.parse(this.repository.addedAt) - CLOCK_SLACK_MS) : null;
  }

  private async readRequests(watched: WatchedPull, since: number): Promise<void> {
    const decided = await decidedEvents(this.parts.db, watched.key);
    const batches = new Map<string, [PullPost, ...PullPost[]]>();
    for (const post of await postsOn(watched.pullRequests, watched.pull.number)) {
      // The marker, not the author, tells what this or any other Pullwright wrote: the token may be a person's.
      if (post.marker !== null || post.createdAt < since || decided.has(post.key)) continue;
      if (!batches.get(post.batch)?.push(post)) batches.set(post.batch, [post]);
    }
    for (const posts of batches.values()) await considerRequest(watched, posts);
  }

  /** Read with git, which costs none of the forge's rate limit. A wrong workflow is reported by the next task. */
  private async base(branch: string): Promise<Base | null> {
    const known = this.bases.get(branch);
    if (known !== undefined) return known;
    const { git, repos } = this.parts;
    const mirror = git.mirror(this.repository.id, repos.forge(this.repository).remote);
    const commit = await mirror.fetchBranch(branch);
    const workflow =
      commit &&
      (await readWorkflow((path, maxBytes) => mirror.readFile(commit, path, maxBytes)).catch((error) =>
        hasCode(error, 'invalid_workflow') ? null : Promise.reject(error),
      ));
    const base = commit && workflow ? { mirror, commit, workflow } : null;
    this.bases.set(branch, base);
    return base;
  }
}
