import type { Trackers } from '../../adapters/trackers/index.js';
import { issueNumberOf, PullwrightError, type Repository } from '../../contract/index.js';
import type { Search } from '../../domain/search/index.js';
import type { Holds } from '../../engine/holds/index.js';
import { intakeVariables, type Submission } from '../../engine/intake/index.js';
import type { Task } from '../../engine/tasks/index.js';
import { holdLabelledIssues, submit } from '../../features/issues/index.js';
import { type FollowUp, followUp, type Revert, revert } from '../../features/pull-requests/index.js';
import { type AllIntakeParts, intakeTopics, POLL_TOPIC, scheduleDelivery } from './topics.js';
import { prepareTracker } from './tracker-choice.js';

/** Behind webhooks, the poll only has to catch a delivery that was lost. */
const WEBHOOK_POLL_FACTOR = 5;

export type Intake = ReturnType<typeof createIntake>;

/** The ways in which work comes in. */
export function createIntake(parts: AllIntakeParts & { search: Search; holds: Holds; trackers: Trackers }) {
  const { db, environment, forges, repos, scheduler, search, trackers, logger } = parts;
  const { POLLING_INTERVAL_MS, GH_WEBHOOK_SECRET: secret } = environment.read(intakeVariables);
  const intervalMs = POLLING_INTERVAL_MS * (secret ? WEBHOOK_POLL_FACTOR : 1);
  const intervalOf = ({ tracker }: Repository) =>
    tracker && !trackers.webhooks.get(tracker.kind)?.hasOwnSecret ? POLLING_INTERVAL_MS : intervalMs;

  return {
    topics: intakeTopics(parts, intervalMs, intervalOf),

    prepareTracker: (repository: Repository, tracker: Repository['tracker']) =>
      prepareTracker(parts, repository, tracker),

    /** As `receiveWebhook`. False for a delivery that is not from a tracker. */
    async receiveTrackerWebhook(headers: Headers, body: Buffer): Promise<boolean> {
      const [kind, webhooks] = [...trackers.webhooks].find(([, each]) => each.recognises(headers)) ?? [];
      if (!webhooks) return false;
      const hint = await webhooks.read(headers, body, secret);
      if (!hint) return true;
      for (const { id, tracker } of await repos.list()) {
        if (tracker && tracker.kind === kind && hint.concerns(tracker)) await scheduleDelivery(parts, id, hint);
      }
      return true;
    },

    /** Watches a repository. Issues that are already labelled start only with `backfill`. */
    async addRepository(
      source: string,
      options: { forge?: string; tracker?: Repository['tracker']; backfill: boolean },
    ) {
      const { backfill, ...place } = options;
      // Not watched yet, so that no poll starts the labelled issues before they are held.
      const unstarted = await holdLabelledIssues(
        parts,
        await repos.add(source, { ...place, watched: false }),
        backfill,
      );
      const repository = await repos.add(source, { ...place, watched: true });
      await scheduler.schedule(db, POLL_TOPIC, repository.id);
      await search.request(repository.id);
      const alreadyLabelled = unstarted.map(({ key, title, url }) => ({ key, number: issueNumberOf(key), title, url }));
      return { repository, alreadyLabelled };
    },

    submit: (submission: Submission) => submit(parts, submission),
    /** More work on the pull request or branch of that task. Throws `conflict` where there is none to work on. */
    followUp: (task: Task, request: FollowUp) => followUp(parts, task, request),
    /** Signs and queues the undoing of that task's commit. */
    revert: (task: Task, request: Revert) => revert(parts, task, request),

    /** Checks and stores a delivery. Throws `unauthenticated` for a bad signature, `not_found` with no secret set. */
    async receiveWebhook(headers: Headers, body: Buffer): Promise<void> {
      if (!secret) throw new PullwrightError('not_found', 'Webhooks are off; set GH_WEBHOOK_SECRET to turn them on.');
      const hint = forges.readWebhook(secret, headers, body);
      if (!hint) return;
      const repository = await repos.at(hint.repository);
      if (!repository?.watched) return logger.info(hint, 'Ignored a delivery for a repository that is not watched');
      if (!hint.about) await search.request(repository.id);
      await scheduleDelivery(parts, repository.id, hint.about);
    },
  };
}
