import type { Trackers } from '../../adapters/trackers/index.js';
import { activeStates, issueNumberOf, PullwrightError, type Repository } from '../../contract/index.js';
import { listenFromNow } from '../../engine/intake/index.js';
import { holdLabelledIssues } from '../../features/issues/index.js';
import { type AllIntakeParts, POLL_TOPIC } from './topics.js';

/**
 * Asks the tracker all that a change of a repository's tracker needs, and gives the step that stores it. Issues that
 * are already labelled there do not start.
 */
export async function prepareTracker(
  parts: AllIntakeParts & { trackers: Trackers },
  repository: Repository,
  typed: Repository['tracker'],
) {
  const { db, repos, trackers, scheduler } = parts;
  const tracker = typed && (await trackers.resolve(typed));
  const moves = tracker?.kind !== repository.tracker?.kind || tracker?.project !== repository.tracker?.project;
  const changed = { ...repository, tracker };
  await repos.requireOwnTracker(changed);
  if (moves) await requireNoIssueWork(parts, repository);
  const held = moves ? await holdLabelledIssues(parts, { ...changed, watched: false }, false) : [];
  return {
    alreadyLabelled: held.map(({ key, title, url }) => ({ key, number: issueNumberOf(key), title, url })),
    async store(): Promise<Repository> {
      if (moves) await listenFromNow(db, repository.id);
      const stored = await repos.setTracker(repository.id, tracker);
      await scheduler.schedule(db, POLL_TOPIC, repository.id);
      return stored;
    },
  };
}

/** The new tracker would not know their issues, which reads as a withdrawal. */
async function requireNoIssueWork({ tasks }: AllIntakeParts, { id, name }: Repository): Promise<void> {
  const busy = (await tasks.list({ repositoryIds: [id], states: activeStates })).find((task) => task.issueKey !== null);
  if (!busy) return;
  const problem = `Task ${busy.id} is still working on issue ${busy.issueKey} of ${name}`;
  throw new PullwrightError('conflict', `${problem}; let it end or stop it, then change the tracker.`);
}
