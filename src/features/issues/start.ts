import { randomUUID } from 'node:crypto';
import type { ForgeRepository } from '../../adapters/forges/index.js';
import type { Issue, Tracker } from '../../adapters/trackers/index.js';
import type { Repository } from '../../contract/index.js';
import {
  type Application,
  CLOCK_SLACK_MS,
  FORGE_CLOCK_STEP_MS,
  hasLabel,
  type IntakeParts,
  sameLabel,
} from '../../engine/intake/index.js';
import { onIssue } from '../../engine/outbox/index.js';
import { stateLabels } from '../../engine/reports/index.js';
import { type Database, inTransaction } from '../../platform/database/index.js';
import { code, inline, paragraphs } from '../../platform/markdown/index.js';
import { type IssueRef, laterOneStarted, recordVerdict, type Verdict, verdictOn } from './applications.js';
import type { IssueInput } from './input.js';
import { ISSUE_JOB } from './job.js';
import { type Route, readRoutes } from './routing.js';

interface Candidate {
  repository: Repository;
  forge: ForgeRepository;
  tracker: Tracker;
  issue: Issue;
  key: IssueRef;
  application: Application;
}

type Decision =
  | { verdict: 'held' | 'refused' | 'redundant' }
  | { verdict: 'explained'; problems: string[] }
  | { verdict: 'started'; routes: Route[] };

const logMessages: Record<Decision['verdict'], string> = {
  held: 'Not started: the label is older than the watch on the repository, and needs --backfill',
  refused: 'Not started: whoever applied the label may not start work',
  redundant: 'Not started: another trigger label already asked for this work',
  explained: 'Not started: the reason is explained on the issue',
  started: 'Started work on the issue',
};

/** Decides one application of a trigger label, once and for all. */
export async function considerApplication(parts: IntakeParts, found: Omit<Candidate, 'issue'>): Promise<void> {
  const { repository, tracker, key, application } = found;
  const earlier = await verdictOn(parts.db, key, application);
  if (earlier !== undefined && earlier !== 'wanted') return;
  // Read again, so that its text and routing labels are no older than the application.
  const issue = await tracker.issue(key.issue_key);
  if (!issue?.open || !hasLabel(issue, application.trigger)) return;
  const candidate = { ...found, issue };
  const proposed = await decide(parts, candidate, earlier);
  const correlationId = randomUUID();

  const verdict = await inTransaction(parts.db, async (trx) => {
    const decision: Decision = (await isRedundant(parts, trx, candidate)) ? { verdict: 'redundant' } : proposed;
    if (!(await recordVerdict(trx, key, application, decision.verdict))) return null;
    if (decision.verdict === 'started') await createTasks(parts, trx, candidate, decision.routes, correlationId);
    if (decision.verdict === 'explained') await explain(parts, trx, candidate, decision.problems);
    return decision.verdict;
  });
  const facts = { repository: repository.name, issue: issue.key, by: application.event.actor?.login, correlationId };
  if (verdict) parts.logger.info(facts, logMessages[verdict]);
}

async function decide({ people, accounts }: IntakeParts, candidate: Candidate, earlier?: Verdict): Promise<Decision> {
  const { repository, forge, tracker, issue } = candidate;
  const { event } = candidate.application;
  // An issue that was closed when the repository was added still has its old label when it is reopened.
  if (earlier !== 'wanted' && event.at < Date.parse(repository.addedAt) - CLOCK_SLACK_MS) return { verdict: 'held' };
  if (!(await people.mayStart(tracker, event.actor))) return { verdict: 'refused' };
  if (await tracker.editedByOutsiderSince(issue, event.at)) {
    const problem = 'Someone without write access may have edited the issue after it was labelled; read it again.';
    return { verdict: 'explained', problems: [problem] };
  }
  const routing = await readRoutes(issue.labels, accounts, forge);
  return 'problems' in routing ? { verdict: 'explained', ...routing } : { verdict: 'started', ...routing };
}

/** A second trigger adds nothing to work that another one had under way when it was applied. */
async function isRedundant({ tasks }: IntakeParts, trx: Database, { key, application }: Candidate): Promise<boolean> {
  const filter = { repositoryIds: [key.repository_id], issueKey: key.issue_key };
  const overlaps = (await tasks.list(filter, trx)).some(
    ({ triggerLabel, state, finishedAt }) =>
      !sameLabel(triggerLabel ?? '', application.trigger) &&
      state !== 'cancelled' &&
      (finishedAt === null || Date.parse(finishedAt) > application.event.at + FORGE_CLOCK_STEP_MS),
  );
  return overlaps || laterOneStarted(trx, key, application);
}

async function createTasks(
  { tasks, workItems }: IntakeParts,
  trx: Database,
  { repository, issue, application: { trigger, event } }: Candidate,
  routes: Route[],
  correlationId: string,
): Promise<void> {
  const by = event.actor?.login ?? '';
  const asked = { request: issue.body, uploads: issue.uploads, application: { eventId: event.id, at: event.at, by } };
  const shared = { repository, title: issue.title, issueKey: issue.key, correlationId };
  const own = { kind: 'issue', key: issue.key } as const;
  const parentId = await workItems.ensure(trx, { ...own, repositoryId: repository.id, title: issue.title });
  for (const route of routes) {
    const races = hasLabel(issue, 'race') && routes.filter((other) => other.baseBranch === route.baseBranch).length > 1;
    // A race is one application of a label on one base.
    const race = `${correlationId}:${route.baseBranch ?? ''}`;
    const input: IssueInput = races ? { ...asked, race } : asked;
    const item = races ? ({ kind: 'race', key: race, parentId } as const) : own;
    await tasks.create(
      { jobType: ISSUE_JOB, item, ...shared, ...route, input, triggerLabel: trigger, requestedBy: by },
      trx,
    );
  }
}

async function explain({ outbox }: IntakeParts, trx: Database, candidate: Candidate, problems: string[]) {
  const { trigger, event } = candidate.application;
  const about = { repositoryId: candidate.repository.id, subject: onIssue(candidate.issue.key), taskId: null };
  const body = paragraphs(
    '**Not started.**',
    problems.map((problem) => `- ${inline(problem, 4000)}`).join('\n'),
    `Then remove ${code(trigger)} and apply it again.`,
  );
  await outbox.add(trx, { ...about, write: { kind: 'comment', marker: `not-started-${event.id}`, body } });
  await outbox.add(trx, { ...about, write: stateLabels(trigger, ['failed']) });
}
