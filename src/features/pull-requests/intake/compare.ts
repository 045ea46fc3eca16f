import type { PullRequest } from '../../../adapters/forges/index.js';
import { hasCode, type Repository } from '../../../contract/index.js';
import { readWorkflow } from '../../../domain/repo-config/index.js';
import { fingerprintOf, forgetSeen, listensSince, markSeen, sameLabel } from '../../../engine/intake/index.js';
import { onPull } from '../../../engine/outbox/index.js';
import { openedPull } from '../../../engine/tasks/index.js';
import { followApproval } from './approval.js';
import { takeRequests } from './requests.js';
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
    if (!this.repository.watched) return;

    // Any other may have a mention.
    const mayAsk = ours || labelled || pull.updatedAt >= (await listensSince(db, this.repository));
    const changed = mayAsk && fingerprintOf(asIssue(pull)) !== settled;
    // The list does not say for sure whether a fork takes our pushes.
    const exact = listed?.fork && changed ? await pullRequests.get(number) : pull;
    const watched = new WatchedPull(this.parts, this.repository, pullRequests, exact ?? pull);
    if (changed) {
      const { isComplete } = await takeRequests(watched);
      await markSeen(db, seen, asIssue(pull), { at: readAt, complete: isComplete });
    }
    // Every time: dismissing a review does not always move the fingerprint.
    if (hasConcerns) await followApproval(watched);
    const base = ours && (await this.base(pull.baseBranch));
    if (base) await keepUp(watched, base);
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
