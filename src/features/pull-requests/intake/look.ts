import type { PullRequest } from '../../../adapters/forges/index.js';
import { activeStates, hasCode, type Repository } from '../../../contract/index.js';
import { readWorkflow } from '../../../domain/repo-config/index.js';
import {
  CLOCK_SLACK_MS,
  currentApplications,
  fingerprintOf,
  forgetSeen,
  markSeen,
} from '../../../engine/intake/index.js';
import type { Task } from '../../../engine/tasks/index.js';
import { type IntakeParts, sameLabel } from '../../issues/index.js';
import { decidedEvents, openedPull } from '../history.js';
import { wasAbandoned } from '../place.js';
import { type PullPost, postsOn } from '../posts.js';
import { followApproval } from './approval.js';
import { considerRequest } from './requests.js';
import { type Base, keepUp } from './upkeep.js';
import { WatchedPull } from './watched.js';

const asIssue = ({ updatedAt, labels }: PullRequest) => ({ updatedAt, labels, open: true });

/** One pass over pull requests of a repository. Polls and webhooks both end here, and any number is harmless. */
export class PullsLook {
  private readonly bases = new Map<string, Base | null>();

  constructor(
    private readonly parts: IntakeParts,
    private readonly repository: Repository,
  ) {}

  /** The open ones, and those that have work under way: the numbers worth an `at`, with what the list says of them. */
  async candidates(): Promise<[number, PullRequest?][]> {
    const busy = (await this.activeTasks()).flatMap((task) => task.targetPullNumber ?? []);
    const listing = this.parts.repos.forge(this.repository).pullRequests?.listOpen();
    // Gitea answers so for an empty repository, and where pull requests are switched off.
    const open = await listing?.catch((error) => (hasCode(error, 'forge_not_found') ? [] : Promise.reject(error)));
    const found = new Map<number, PullRequest | undefined>(busy.map((number) => [number, undefined]));
    for (const pull of open ?? []) found.set(pull.number, pull);
    return [...found];
  }

  /** While the `listed` one still has the `settled` fingerprint, its comments are not read. */
  async at(number: number, listed?: PullRequest, settled?: string): Promise<void> {
    const { db, repos, tasks, triggers } = this.parts;
    const { tracker, pullRequests } = repos.forge(this.repository);
    if (!tracker || !pullRequests) return;
    const lookedAt = Date.now();
    // Listed first: a task made after the forge was read must not be judged by that older reading.
    const active = listed ? [] : await this.activeTasks(number);
    const pull = listed ?? (await pullRequests.get(number));
    if (pull?.state !== 'open') {
      for (const { id } of wasAbandoned(pull) ? active : []) await tasks.cancel(id, 'cancelled_pr_closed');
      return forgetSeen(db, { repository_id: this.repository.id, number });
    }

    const published = await tasks.list({ repositoryIds: [this.repository.id], pullNumber: number });
    const ours = published.some(openedPull);
    const hasConcerns = published.some(({ commit, concerns }) => commit === pull.headCommit && concerns.length > 0);
    const labelled = pull.labels.some((label) => triggers.some((trigger) => sameLabel(label, trigger)));
    if (!this.repository.watched || !(ours || labelled || hasConcerns)) return;
    const changed = fingerprintOf(asIssue(pull)) !== settled;
    // The list does not say for sure whether a fork takes our pushes.
    const exact = listed?.fork && changed ? await pullRequests.get(number) : pull;
    const watched = new WatchedPull(this.parts, this.repository, { tracker, pullRequests }, exact ?? pull);
    if (changed && (ours || labelled)) {
      const since = ours ? 0 : await this.labelledAt(watched);
      if (since !== null) await this.readRequests(watched, since);
      await markSeen(db, watched.key, asIssue(pull), { at: lookedAt, complete: since !== null });
    }
    // At every look: dismissing a review does not always move the fingerprint.
    if (hasConcerns) await followApproval(watched);
    const base = ours && (await this.base(pull.baseBranch));
    if (base) await keepUp(watched, base);
  }

  private activeTasks(targetPullNumber?: number): Promise<Task[]> {
    return this.parts.tasks.list({ repositoryIds: [this.repository.id], targetPullNumber, states: activeStates });
  }

  /** What people said before they called us in was not meant for us. Null while the timeline lacks the label. */
  private async labelledAt({ forge, pull }: WatchedPull): Promise<number | null> {
    const events = await forge.tracker.labelEvents(pull.number);
    const [first] = currentApplications(pull, events, this.parts.triggers).applications;
    return first ? Math.max(first.event.at, Date.parse(this.repository.addedAt) - CLOCK_SLACK_MS) : null;
  }

  private async readRequests(watched: WatchedPull, since: number): Promise<void> {
    const { tracker, pullRequests } = watched.forge;
    const decided = await decidedEvents(this.parts.db, watched.key);
    const batches = new Map<string, [PullPost, ...PullPost[]]>();
    for (const post of await postsOn(tracker, pullRequests, watched.pull.number)) {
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
