import type { PullRequest, PullRequests, Review, Tracker } from '../../../adapters/forges/index.js';
import type { Git, Mirror } from '../../../adapters/git/index.js';
import { isTerminal } from '../../../contract/index.js';
import { readWorkflow, type Workflow } from '../../../domain/repo-config/index.js';
import type { Repos } from '../../../domain/repositories/index.js';
import type { Outbox } from '../../../engine/outbox/index.js';
import { type AgendaParts, putOnAgenda, type Subject, workThroughAgenda } from '../../../engine/scheduler/index.js';
import type { Task, TaskListener, Tasks } from '../../../engine/tasks/index.js';
import { type Environment, variable } from '../../../platform/config/index.js';
import type { Database } from '../../../platform/database/index.js';
import { code, inline } from '../../../platform/markdown/index.js';
import { approvalOf } from '../approval.js';
import { decidedEvents, openedPull, tasksOfPull } from '../history.js';
import { postsOn } from '../posts.js';
import { wholeChange } from '../verdict.js';
import { commentObstacle } from './conversation.js';
import {
  checkObstacle,
  type Obstacle,
  pathObstacle,
  refused,
  reviewObstacle,
  taskObstacle,
  waiting,
} from './verdict.js';

const TOPIC = 'auto-merge';

export const autoMergeVariables = {
  AUTO_MERGE_DELAY_MS: variable.milliseconds(
    "How long after a task auto-merge first looks at its pull request: long enough for the forge's checks to " +
      'appear. Later looks are up to ten times as far apart.',
    60_000,
  ),
};

interface AutoMergeParts extends AgendaParts {
  environment: Environment;
  tasks: Tasks;
  repos: Repos;
  git: Git;
  outbox: Outbox;
}

interface Candidate {
  pull: PullRequest;
  baseCommit: string;
  rules: Workflow['autoMerge'];
  mirror: Mirror;
  tracker: Tracker;
  pullRequests: PullRequests;
}

/** Whenever a task of any kind ends on a pull request, that is looked at afresh. */
export function considerAutoMerge(environment: Environment): TaskListener {
  return async (trx, { repositoryId, pullRequest, targetPullNumber, state }) => {
    const number = targetPullNumber ?? pullRequest?.number;
    if (number !== undefined && isTerminal(state))
      await scheduleAutoMerge(trx, repositoryId, number, Date.now(), environment);
  };
}

/** Looks once the forge's checks have had time to appear on a commit that was pushed at `pushedAt`. */
export function scheduleAutoMerge(
  trx: Database,
  repositoryId: string,
  number: number,
  pushedAt: number,
  environment: Environment,
) {
  const at = pushedAt + environment.read(autoMergeVariables).AUTO_MERGE_DELAY_MS;
  return putOnAgenda(trx, TOPIC, { repositoryId, subject: String(number) }, at);
}

export function mergeWhatIsReady(parts: AutoMergeParts): Promise<void> {
  return workThroughAgenda(parts, {
    name: TOPIC,
    pauseMs: parts.environment.read(autoMergeVariables).AUTO_MERGE_DELAY_MS,
    failureTitle: 'Auto-merge failed',
    look: (subject) => look(parts, subject),
  });
}

async function look(parts: AutoMergeParts, { repositoryId, subject }: Subject): Promise<'settled' | 'again'> {
  const { db, tasks, outbox } = parts;
  const number = Number(subject);
  const opener = (await tasksOfPull(tasks, repositoryId, number)).find(openedPull);
  // A person's pull request is theirs to merge, whatever we added to it.
  const candidate = opener && (await readCandidate(parts, repositoryId, number));
  if (!candidate) return 'settled';

  const result = await tryToMerge(
    candidate,
    () => historyOf(tasks, opener, number),
    () => decidedEvents(db, { repository_id: repositoryId, number }),
  );
  const body = typeof result === 'string' ? result : explain(result);
  await outbox.add(db, { repositoryId, number, taskId: opener.id, write: { kind: 'comment', marker: TOPIC, body } });
  return typeof result !== 'string' && result.passes ? 'again' : 'settled';
}

/** A retry of the task that opened the pull request is not linked to it until it has pushed. */
async function historyOf(tasks: Tasks, opener: Task, number: number): Promise<Task[]> {
  const history = await tasksOfPull(tasks, opener.repositoryId, number);
  for (let id = history.findLast(openedPull)?.replacedByTaskId; id; ) {
    const retry = await tasks.get(id);
    if (retry.pullRequest) break;
    if (retry.commit === null || retry.branch === opener.branch) history.push(retry);
    id = retry.replacedByTaskId;
  }
  return history;
}

function explain({ passes, reason }: Obstacle): string {
  return passes ? `**Auto-merge is waiting.** ${reason}` : `**Not merged automatically.** ${reason}`;
}

/** Null unless it is open, and the base as it is now asks for auto-merge. */
async function readCandidate({ repos, git }: AutoMergeParts, repositoryId: string, number: number) {
  const repository = await repos.get(repositoryId);
  if (!repository.watched) return null;
  const { tracker, pullRequests, remote } = repos.forge(repository);
  const pull = await pullRequests?.get(number);
  if (!tracker || !pullRequests || pull?.state !== 'open') return null;
  const mirror = git.mirror(repositoryId, remote);
  const baseCommit = await mirror.fetchBranch(pull.baseBranch);
  if (!baseCommit) return null;
  const { autoMerge: rules } = await readWorkflow((path, maxBytes) => mirror.readFile(baseCommit, path, maxBytes));
  return rules.enabled ? { pull, baseCommit, rules, mirror, tracker, pullRequests } : null;
}

/** Gives what stands in the way, or the news that nothing did. */
async function tryToMerge(
  candidate: Candidate,
  history: () => Promise<Task[]>,
  decided: () => Promise<Set<string>>,
): Promise<Obstacle | string> {
  const { pull, rules, mirror, tracker, pullRequests } = candidate;
  // The branch itself is asked: a pull request shows a push only some time later.
  const commit = await mirror.fetchBranch(pull.headBranch);
  if (!commit) return refused('Its branch was deleted.');
  const approvalNow = async () => approvalOf(commit, await pullRequests.reviews(pull.number), tracker);
  const ofTasks = async (approval: Review | null) =>
    taskObstacle(await history(), commit, pull.baseBranch, approval !== null);
  const early =
    (await ofTasks(await approvalNow())) ??
    pathObstacle(await changedPaths(candidate, commit), rules.protectedPaths) ??
    (pull.draft ? waiting('The pull request is a draft.') : null) ??
    checkObstacle(await pullRequests.checks(commit));
  if (early) return early;

  // What people said is read last, and the tasks again: either may have changed while the forge was being read.
  const reviews = await pullRequests.reviews(pull.number);
  const approval = await approvalOf(commit, reviews, tracker);
  const posts = await postsOn(tracker, pullRequests, pull.number);
  const obstacle =
    (await reviewObstacle(reviews, tracker)) ??
    (await commentObstacle({ posts, approval, decided: await decided(), history: await history() }, tracker)) ??
    (await ofTasks(approval));
  if (obstacle) return obstacle;

  const outcome = await pullRequests.merge(pull.number, { commit, method: rules.method });
  const head = code(commit.slice(0, 10));
  const proved =
    approval?.author && wholeChange(await history(), commit)?.concerns.length
      ? `${code(approval.author.login)} approved ${head}, and the forge's checks passed.`
      : `The proof and the forge's checks passed on ${head}.`;
  switch (outcome.status) {
    case 'merged':
      return `**Merged automatically.** ${proved}`;
    // Not looked at again: a pull request that the queue throws out must not be put back for ever.
    case 'queued':
      return `**Added to the merge queue.** ${proved}`;
    case 'closed':
      return refused('The pull request was closed.');
    case 'head_moved':
      return waiting('The branch has just moved.');
    case 'waiting':
      return waiting(inline(outcome.reason));
  }
}

async function changedPaths({ mirror, baseCommit }: Candidate, head: string): Promise<string[]> {
  const from = (await mirror.mergeBase(baseCommit, head)) ?? baseCommit;
  return (await mirror.changes(from, head)).map((change) => change.path);
}
