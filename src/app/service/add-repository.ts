import type { Issue, Tracker } from '../../adapters/forges/index.js';
import type { Repository } from '../../contract/index.js';
import { currentApplications, forgetSeen, recordVerdict, verdictOn } from '../../engine/intake/index.js';
import type { IntakeParts } from '../../features/issues/index.js';
import type { Deliveries } from './deliveries.js';
import { labelledIssues } from './poller.js';

const triggerLook = { color: '5319e7', description: 'Pullwright works on issues with this label' };

export async function addRepository(
  parts: IntakeParts,
  deliveries: Deliveries,
  source: string,
  { forge, backfill }: { forge?: string; backfill: boolean },
) {
  const { db, repos, triggers } = parts;
  // Not watched yet, so that no poll starts the labelled issues before they are held.
  const known = await repos.add(source, { forge, watched: false });
  const { tracker } = repos.forge(known);
  const unstarted: Issue[] = [];
  if (tracker) {
    for (const trigger of triggers.slice(0, 1)) await tracker.ensureLabel(trigger, triggerLook);
    for (const issue of await labelledIssues(tracker, triggers)) {
      if (await holdOrWant(parts, known, tracker, issue, backfill)) unstarted.push(issue);
    }
  }

  const repository = await repos.add(source, { forge, watched: true });
  for (const { number } of backfill ? unstarted : []) {
    const key = { repository_id: repository.id, number };
    await forgetSeen(db, key);
    await deliveries.add(db, key);
  }
  return { repository, alreadyLabelled: unstarted.map(({ number, title, url }) => ({ number, title, url })) };
}

/** Whether the issue has a trigger that only a backfill starts. */
async function holdOrWant(
  { db, triggers }: IntakeParts,
  repository: Repository,
  tracker: Tracker,
  issue: Issue,
  backfill: boolean,
): Promise<boolean> {
  const key = { repository_id: repository.id, number: issue.number };
  let found = false;
  for (const application of currentApplications(issue, await tracker.labelEvents(issue.number), triggers)
    .applications) {
    // In a repository that is already watched, a label that no poll has seen yet is a real request.
    if (backfill || !repository.watched) await recordVerdict(db, key, application, backfill ? 'wanted' : 'held');
    found ||= (await verdictOn(db, key, application)) === (backfill ? 'wanted' : 'held');
  }
  return found;
}
