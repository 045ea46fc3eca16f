import type { Mirror } from '../../../adapters/git/index.js';
import { isTerminal } from '../../../contract/index.js';
import type { Workflow } from '../../../domain/repo-config/index.js';
import { decidedEvents, decideOnce } from '../../../engine/intake/index.js';
import type { Task } from '../../../engine/tasks/index.js';
import { failedChecks } from '../failed-checks.js';
import { type PullWork, pullTask, workOf } from '../input.js';
import { mergeTitle, routingOf } from './plan.js';
import type { WatchedPull } from './watched.js';

/** Gitea calls a pull request conflicting while it checks, and clean until it has begun to. */
const FORGE_CHECK_MS = 10_000;

export interface Base {
  mirror: Mirror;
  commit: string;
  workflow: Workflow;
}

/** Starts what the base's workflow asks for on a pull request of ours: an update, or else a fix of its checks. */
export async function keepUp(watched: WatchedPull, base: Base): Promise<void> {
  const { updateBranch, fixCi } = base.workflow;
  if (!updateBranch && !fixCi) return;
  const history = await watched.history();
  // Work under way is about to move the head.
  if (history.some((task) => !isTerminal(task.state) || task.pendingReplacement)) return;
  const decided = await decidedEvents(watched.parts.db, watched.key);
  if (updateBranch && (await update(watched, base, history, decided))) return;
  if (fixCi) await fixChecks(watched, base, history, decided);
}

async function update(
  watched: WatchedPull,
  base: Base,
  history: Task[],
  decided: Map<string, number>,
): Promise<boolean> {
  const { number, headCommit: head, headBranch } = watched.pull;
  const event = `base:${base.commit}:${head}`;
  // After a failure or a stop, each further move of the base would only pay for the same again.
  const gaveUp = history.some((task) => {
    const work = workOf(task);
    return work?.kind === 'update_branch' && work.head === head && task.state !== 'completed' && !task.replacedByTaskId;
  });
  if (gaveUp || decided.has(event) || (await base.mirror.fetchBranch(headBranch)) !== head) return false;
  const { db } = watched.parts;
  const isReported = async () => (await watched.pullRequests.mergeability(number)) === 'conflicting';
  const suspectedAt = decided.get(`suspect:${event}`);
  if (suspectedAt === undefined) {
    const isSuspect = (await changeSameFiles(base, head)) || (await isReported());
    if (isSuspect && (await conflicts(base, head)))
      return start(watched, event, { kind: 'update_branch', head }, mergeTitle(watched));
    await decideOnce(db, watched.key, { events: [isSuspect ? `suspect:${event}` : event] });
    return false;
  }
  if (Date.now() < suspectedAt + FORGE_CHECK_MS) return false;
  // The forge merges in another way than git here, as Gitea does with a renamed file. It will not merge what it doubts.
  if ((await isReported()) && !(await base.mirror.isAncestor(base.commit, head))) {
    return start(watched, event, { kind: 'update_branch', head, isReported: true }, mergeTitle(watched));
  }
  await decideOnce(db, watched.key, { events: [event] });
  return false;
}

/** Only a trial merge tells: the forge's verdict lags behind a push, and Gitea has none for a draft. */
async function conflicts({ mirror, commit }: Base, head: string): Promise<boolean> {
  return (await mirror.mergeBase(commit, head)) !== null && (await mirror.trialMerge(head, commit)).length > 0;
}

async function changeSameFiles({ mirror, commit }: Base, head: string): Promise<boolean> {
  const fork = await mirror.mergeBase(commit, head);
  if (!fork) return false;
  const ours = new Set((await mirror.changes(fork, head)).map(({ path }) => path));
  return (await mirror.changes(fork, commit)).some(({ path }) => ours.has(path));
}

async function fixChecks(
  watched: WatchedPull,
  base: Base,
  history: Task[],
  decided: Map<string, number>,
): Promise<void> {
  const { parts, key, pull, pullRequests } = watched;
  const head = pull.headCommit;
  const event = `checks:${head}`;
  const failed = decided.has(event) ? [] : await failedChecks(pullRequests, head);
  // A pull request shows a push only some time later.
  if (failed.length === 0 || (await base.mirror.fetchBranch(pull.headBranch)) !== head) return;
  const limit = (await parts.settings.read()).max_ci_fixes;
  const tries = history.filter((task) => workOf(task)?.kind === 'fix_ci' && task.attemptNumber === 1).length;
  if (tries < limit) {
    await start(watched, event, { kind: 'fix_ci', head }, 'Fix the failed checks');
    return;
  }
  const body = `**The checks still fail.** This pull request has had all its automatic fixes (\`max_ci_fixes\` is ${limit}); ask for another in a comment.`;
  await decideOnce(parts.db, key, { events: [event] }, (trx) =>
    watched.enqueue(trx, { kind: 'comment', marker: 'checks-still-fail', body }),
  );
}

async function start(watched: WatchedPull, event: string, work: PullWork, title: string): Promise<true> {
  const { parts, key, subject } = watched;
  const task = { ...pullTask(subject, work), title, ...(await routingOf(watched)) };
  if (await decideOnce(parts.db, key, { events: [event] }, (trx) => parts.tasks.create(task, trx))) {
    watched.log(`Started: ${title}`, { event });
  }
  return true;
}
