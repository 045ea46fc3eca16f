import type { Issue, Tracker } from '../../adapters/trackers/index.js';
import type { Repository } from '../../contract/index.js';
import { currentApplications, forgetSeen, type IntakeParts } from '../../engine/intake/index.js';
import { onIssue } from '../../engine/outbox/index.js';
import { recordVerdict, verdictOn } from './applications.js';
import { labelledIssues } from './compare.js';

const TRIGGER_STYLE = { color: '5319e7', description: 'Pullwright works on issues with this label' };

/**
 * For a repository that is about to be watched: creates the trigger label, and gives the issues that already have one.
 * Those start only with `backfill`.
 */
export async function holdLabelledIssues(parts: IntakeParts, repository: Repository, backfill: boolean) {
  const { db, repos, triggers } = parts;
  const tracker = repos.tracker(repository);
  const unstarted: Issue[] = [];
  if (!tracker) return unstarted;
  for (const trigger of triggers.slice(0, 1)) await tracker.ensureLabel(trigger, TRIGGER_STYLE);
  for (const issue of await labelledIssues(tracker, triggers)) {
    if (!(await holdOrWant(parts, repository, tracker, issue, backfill))) continue;
    unstarted.push(issue);
    if (backfill) await forgetSeen(db, { repository_id: repository.id, subject: onIssue(issue.key) });
  }
  return unstarted;
}

/** Whether the issue has a trigger that only a backfill starts. */
async function holdOrWant(
  { db, triggers }: IntakeParts,
  repository: Repository,
  tracker: Tracker,
  issue: Issue,
  backfill: boolean,
): Promise<boolean> {
  const key = { repository_id: repository.id, issue_key: issue.key };
  const { applications } = currentApplications(issue, await tracker.labelEvents(issue.key), triggers);
  let found = false;
  for (const application of applications) {
    // In a repository that is already watched, a label that no poll has seen yet is a real request.
    if (backfill || !repository.watched) await recordVerdict(db, key, application, backfill ? 'wanted' : 'held');
    found ||= (await verdictOn(db, key, application)) === (backfill ? 'wanted' : 'held');
  }
  return found;
}
