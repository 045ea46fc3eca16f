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
  isAlsoAPerson,
  listensSince,
  type Post,
  sameLabel,
  toRemark,
} from '../../engine/intake/index.js';
import { onIssue } from '../../engine/outbox/index.js';
import { forComment, stateLabels } from '../../engine/reports/index.js';
import { isUnderWay } from '../../engine/tasks/index.js';
import { afterCommit, type Database, inTransaction } from '../../platform/database/index.js';
import { code, paragraphs } from '../../platform/markdown/index.js';
import { type IssueRef, laterOneStarted, recordVerdict, type Verdict, verdictOn } from './applications.js';
import { ISSUE_JOB, type IssueInput, isByLabel } from './input.js';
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
  const { tracker, key, application } = found;
  const earlier = await verdictOn(parts.db, key, application);
  if (earlier !== undefined && earlier !== 'wanted') return;
  // Read again, so that its text and routing labels are no older than the application.
  const issue = await tracker.issue(key.issue_key);
  if (!issue?.open || (application.assigneeId === undefined && !hasLabel(issue, application.trigger))) return;
  await inTransaction(parts.db, await prepareStart(parts, { ...found, issue }, earlier));
}

/** The newest assignment of the issue to our account, as an application. One to an account that is also a person's is theirs. */
export async function assignmentOf(
  { db, triggers: [trigger = ''] }: IntakeParts,
  repository: Repository,
  tracker: Tracker,
  issue: Issue,
) {
  const self = issue.assignees.length > 0 && (await tracker.self());
  if (!self || !issue.assignees.some(({ id }) => id === self.id)) return null;
  const event = (await tracker.assignEvents(issue.key)).findLast(({ assignee }) => assignee?.id === self.id);
  if (!event || event.actor?.id === self.id || event.at < (await listensSince(db, repository))) return null;
  const application: Application = { trigger, assigneeId: self.id, event: { ...event, id: `assigned-${event.id}` } };
  return (await isAlsoAPerson(db, repository.id, self)) ? null : application;
}

/** Gives the step that starts the work, for the transaction that records the comment. */
export function startByMention(
  parts: IntakeParts,
  place: Pick<Candidate, 'repository' | 'tracker' | 'issue'>,
  post: Post,
) {
  const { repository, issue } = place;
  const event = { id: post.key, actor: post.author, at: post.createdAt };
  return prepareStart(parts, {
    ...place,
    forge: parts.repos.forge(repository),
    key: { repository_id: repository.id, issue_key: issue.key },
    application: { trigger: parts.triggers[0] ?? '', event, mention: toRemark(post) },
  });
}

/** Reads all that the decision needs, and gives the step that records it and carries it out. */
async function prepareStart(parts: IntakeParts, candidate: Candidate, earlier?: Verdict) {
  const { repository, issue, key, application } = candidate;
  const proposed = await decide(parts, candidate, earlier);
  return async (trx: Database): Promise<undefined> => {
    const correlationId = randomUUID();
    const decision: Decision = (await isRedundant(parts, trx, candidate)) ? { verdict: 'redundant' } : proposed;
    if (!(await recordVerdict(trx, key, application, decision.verdict))) return;
    if (decision.verdict === 'started') await createTasks(parts, trx, candidate, decision.routes, correlationId);
    if (decision.verdict === 'explained') await explain(parts, trx, candidate, decision.problems);
    const facts = { repository: repository.name, issue: issue.key, by: application.event.actor?.login, correlationId };
    afterCommit(trx, () => parts.logger.info(facts, logMessages[decision.verdict]));
  };
}

const isLabel = ({ mention, assigneeId }: Application) => !mention && assigneeId === undefined;

async function decide(
  { people, accounts, settings }: IntakeParts,
  candidate: Candidate,
  earlier?: Verdict,
): Promise<Decision> {
  const { repository, forge, tracker, issue } = candidate;
  const { event } = candidate.application;
  // An issue that was closed when the repository was added still has its old label when it is reopened.
  if (earlier !== 'wanted' && event.at < Date.parse(repository.addedAt) - CLOCK_SLACK_MS) return { verdict: 'held' };
  if (!(await people.mayLabel(tracker, event.actor, (await settings.read()).trusted_bots)))
    return { verdict: 'refused' };
  if (await tracker.editedByOutsiderSince(issue, event.at)) {
    const problem =
      'Someone without write access may have edited the issue after the work was asked for; read it again.';
    return { verdict: 'explained', problems: tracker.historyGap ? [problem, tracker.historyGap] : [problem] };
  }
  const routing = await readRoutes(issue.labels, accounts, forge, repository.defaultAgent);
  return 'problems' in routing ? { verdict: 'explained', ...routing } : { verdict: 'started', ...routing };
}

/** A second trigger adds nothing to work that another one had under way when it was applied. */
async function isRedundant({ tasks }: IntakeParts, trx: Database, { key, application }: Candidate): Promise<boolean> {
  const filter = { repositoryIds: [key.repository_id], issueKey: key.issue_key };
  const earlier = await tasks.list(filter, trx);
  // A mention says something new, so only work that is still under way stands in for it.
  if (application.mention) return earlier.some(isUnderWay);
  const overlaps = earlier.some(
    (task) =>
      !(isLabel(application) && isByLabel(task) && sameLabel(task.triggerLabel ?? '', application.trigger)) &&
      task.state !== 'cancelled' &&
      (task.finishedAt === null || Date.parse(task.finishedAt) > application.event.at + FORGE_CLOCK_STEP_MS),
  );
  return overlaps || laterOneStarted(trx, key, application);
}

async function createTasks(
  { tasks, workItems }: IntakeParts,
  trx: Database,
  { repository, issue, application: { trigger, event, mention, assigneeId } }: Candidate,
  routes: Route[],
  correlationId: string,
): Promise<void> {
  const by = event.actor?.login ?? '';
  const asked = {
    request: issue.body,
    uploads: issue.uploads,
    mention,
    assigneeId,
    application: { eventId: event.id, at: event.at, by },
  };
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
    problems.map((problem) => `- ${forComment(problem, 4000)}`).join('\n'),
    isLabel(candidate.application)
      ? `Then remove ${code(trigger)} and apply it again.`
      : 'Then mention `@pullwright` in a comment.',
  );
  await outbox.add(trx, { ...about, write: { kind: 'comment', marker: `not-started-${event.id}`, body } });
  await outbox.add(trx, { ...about, write: stateLabels(trigger, ['failed']) });
}
