import type { PullRequest, PullRequests, Review } from '../../../adapters/forges/index.js';
import type { Git, Mirror } from '../../../adapters/git/index.js';
import { messageOf } from '../../../contract/index.js';
import { readWorkflow, type Workflow } from '../../../domain/repo-config/index.js';
import type { Repos } from '../../../domain/repositories/index.js';
import type { Message, Messages } from '../../../engine/conversation/index.js';
import type { Holds } from '../../../engine/holds/index.js';
import { decidedEvents } from '../../../engine/intake/index.js';
import { type Outbox, onPull } from '../../../engine/outbox/index.js';
import { keyWithin, type Scheduler, splitKey, type Topic } from '../../../engine/scheduler/index.js';
import { openedPull, type Task, type Tasks, tasksOfPull, unlinkedRetries } from '../../../engine/tasks/index.js';
import { type Environment, variable } from '../../../platform/config/index.js';
import type { Database } from '../../../platform/database/index.js';
import { code, inline } from '../../../platform/markdown/index.js';
import { approvalOf } from '../approval.js';
import { postsOn } from '../posts.js';
import { continueLoops } from '../ultrafix.js';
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
const MAX_PAUSE_FACTOR = 10;

export const autoMergeVariables = {
  AUTO_MERGE_DELAY_MS: variable.milliseconds(
    "How long after a task auto-merge first looks at its pull request: long enough for the forge's checks to " +
      'appear. Later looks are up to ten times as far apart.',
    60_000,
  ),
};

interface AutoMergeParts {
  db: Database;
  holds: Holds;
  environment: Environment;
  tasks: Tasks;
  repos: Repos;
  git: Git;
  outbox: Outbox;
  messages: Messages;
}

interface Candidate {
  pull: PullRequest;
  baseCommit: string;
  rules: Workflow['autoMerge'];
  mirror: Mirror;
  pullRequests: PullRequests;
}

/** The first try comes once the forge's checks have had time to appear on a commit that was pushed at `pushedAt`. */
export function scheduleAutoMerge(
  { scheduler, environment }: { scheduler: Scheduler; environment: Environment },
  trx: Database,
  { repositoryId, number, pushedAt }: { repositoryId: string; number: number; pushedAt: number },
): Promise<void> {
  const at = pushedAt + environment.read(autoMergeVariables).AUTO_MERGE_DELAY_MS;
  return scheduler.schedule(trx, TOPIC, keyWithin(repositoryId, number), at);
}

export function autoMergeTopic(parts: AutoMergeParts): Topic {
  const delayMs = parts.environment.read(autoMergeVariables).AUTO_MERGE_DELAY_MS;
  return {
    name: TOPIC,
    // A merge changes the base of the next pull request.
    concurrency: 1,
    backoff: { firstMs: Math.min(delayMs, 1000), maxMs: delayMs * MAX_PAUSE_FACTOR },
    run(key, { count }) {
      const { repositoryId, name } = splitKey(key);
      return parts.holds.unlessHeld(repositoryId, async () => {
        const result = await consider(parts, repositoryId, Number(name));
        return result === 'settled' ? null : Date.now() + delayMs * Math.min(count, MAX_PAUSE_FACTOR);
      });
    },
    notice: async (key, error) => ({
      key: `${TOPIC}:${key}`,
      severity: 'error',
      title: 'Auto-merge failed',
      body: `${messageOf(error)} It is tried again by itself.`,
      repositoryId: splitKey(key).repositoryId,
    }),
  };
}

async function consider(parts: AutoMergeParts, repositoryId: string, number: number): Promise<'settled' | 'again'> {
  const { db, tasks, outbox } = parts;
  const opener = (await tasksOfPull(tasks, repositoryId, number)).find(openedPull);
  // A person's pull request is theirs to merge, whatever we added to it.
  const candidate = opener && (await readCandidate(parts, repositoryId, number));
  if (!candidate) return 'settled';

  const result = await tryToMerge(
    candidate,
    () => historyOf(parts, repositoryId, number),
    async (history) => ({
      decided: await decidedEvents(db, { repository_id: repositoryId, subject: onPull(number) }),
      messages: await parts.messages.ofItems([...new Set(history.map(({ workItemId }) => workItemId))]),
    }),
  );
  const body = typeof result === 'string' ? result : explain(result);
  await outbox.add(db, {
    repositoryId,
    subject: onPull(number),
    taskId: opener.id,
    write: { kind: 'comment', marker: TOPIC, body },
  });
  return typeof result !== 'string' && result.passes ? 'again' : 'settled';
}

async function historyOf({ db, tasks }: AutoMergeParts, repositoryId: string, number: number): Promise<Task[]> {
  // An `/ultrafix` that is between two steps is still at work.
  await continueLoops(tasks, db, await tasksOfPull(tasks, repositoryId, number));
  const history = await tasksOfPull(tasks, repositoryId, number);
  return [...history, ...(await unlinkedRetries(tasks, history))];
}

function explain({ passes, reason }: Obstacle): string {
  return passes ? `**Auto-merge is waiting.** ${reason}` : `**Not merged automatically.** ${reason}`;
}

/** Null unless it is open, and the base as it is now asks for auto-merge. */
async function readCandidate({ repos, git }: AutoMergeParts, repositoryId: string, number: number) {
  const repository = await repos.get(repositoryId);
  if (!repository.watched) return null;
  const { pullRequests, remote } = repos.forge(repository);
  const pull = await pullRequests?.get(number);
  if (!pullRequests || pull?.state !== 'open') return null;
  const mirror = git.mirror(repositoryId, remote);
  const baseCommit = await mirror.fetchBranch(pull.baseBranch);
  if (!baseCommit) return null;
  const { autoMerge: rules } = await readWorkflow((path, maxBytes) => mirror.readFile(baseCommit, path, maxBytes));
  return rules.enabled ? { pull, baseCommit, rules, mirror, pullRequests } : null;
}

/** Gives what stands in the way, or the news that nothing did. */
async function tryToMerge(
  candidate: Candidate,
  history: () => Promise<Task[]>,
  taken: (history: Task[]) => Promise<{ decided: Map<string, number>; messages: Message[] }>,
): Promise<Obstacle | string> {
  const { pull, rules, mirror, pullRequests } = candidate;
  // The branch itself is asked: a pull request shows a push only some time later.
  const commit = await mirror.fetchBranch(pull.headBranch);
  if (!commit) return refused('Its branch was deleted.');
  const approvalNow = async () => approvalOf(commit, await pullRequests.reviews(pull.number), pullRequests);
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
  const approval = await approvalOf(commit, reviews, pullRequests);
  const posts = await postsOn(pullRequests, pull.number);
  const obstacle =
    (await reviewObstacle(reviews, pullRequests)) ??
    (await commentObstacle(
      { posts, approval, ...(await taken(await history())), history: await history() },
      pullRequests,
    )) ??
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
