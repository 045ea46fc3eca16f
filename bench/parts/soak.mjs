import { Redis } from 'ioredis';
import { startCluster } from '../harness/cluster.mjs';
import { number } from '../harness/figures.mjs';
import { EDITING_AGENT } from '../harness/service.mjs';
import { git } from '../repositories.mjs';

const LEASE_MS = 4000;
const WORKERS = 3;
/** With no task ending for this long, the rest count as stuck. */
const STUCK_MS = 45_000;

/** Each strikes when its share of the tasks has ended. */
function faultsOf(scope, cluster, workers, everyone) {
  const kill = (position, keepsDisk) => async () => {
    const { child, dir } = workers[position];
    child.kill('SIGKILL');
    await child.exited;
    workers[position] = await cluster.startWorker(keepsDisk ? dir : undefined);
    everyone.push(workers[position]);
  };
  async function freeze() {
    const { child } = workers[2];
    child.kill('SIGSTOP');
    const held = await cluster.query('select uid, fence from tasks where lease_owner is not null');
    // Until other workers have taken over all that it holds.
    await scope.until(async () => {
      const now = await cluster.query('select uid, fence from tasks where lease_owner is not null');
      return !now.some((task) => held.some(({ uid, fence }) => uid === task.uid && fence === task.fence));
    }, 500);
    child.kill('SIGCONT');
  }
  async function flush() {
    const redis = new Redis(cluster.redis.url);
    await redis.flushall().finally(() => redis.disconnect());
  }
  return [kill(0, true), freeze, flush, kill(1, false), cluster.postgres.restart, kill(2, true), flush];
}

/** From the repository itself: how often each task's commit was pushed, to any branch. */
function pushesByTitle(origin) {
  const pushes = new Map();
  for (const title of git(origin, ['log', '--walk-reflogs', '--branches', '--format=%s']).split('\n')) {
    if (title.startsWith('Soak')) pushes.set(title, (pushes.get(title) ?? 0) + 1);
  }
  return pushes;
}

export async function soak(scope, { scaled }) {
  const count = Math.max(scaled(1000), 100);
  const cluster = await startCluster(scope, {
    WORKER_CONCURRENCY: 2,
    TASK_STATE_RECONCILIATION_INTERVAL_MS: 1000,
    TASK_STATE_RECONCILIATION_ORPHAN_GRACE_MS: LEASE_MS,
  });
  const { front, repository, origin } = cluster;
  git(origin, ['config', 'core.logAllRefUpdates', 'always']);
  await front.addAgent(EDITING_AGENT);
  for (let task = 0; task < count; task++) await front.api.submitTask({ repository, instruction: `Soak ${task}` });

  const startedAt = Date.now();
  const workers = await Promise.all(Array.from({ length: WORKERS }, () => cluster.startWorker()));
  const everyone = [front, ...workers];
  const progress = { left: count, at: Date.now() };
  const downTo = (most) =>
    scope.until(async () => {
      const left = await cluster.unfinished();
      if (left !== progress.left) Object.assign(progress, { left, at: Date.now() });
      return left <= most || Date.now() - progress.at > STUCK_MS;
    }, 500);
  const faults = faultsOf(scope, cluster, workers, everyone);
  for (const [position, fault] of faults.entries()) {
    await downTo(count * (1 - (position + 1) / (faults.length + 2)));
    await fault();
  }
  await downTo(0);

  const last = await cluster.query('select title, state, error, commit_id from tasks where replaced_by is null');
  const pushes = pushesByTitle(origin);
  const completed = last.filter(({ state }) => state === 'completed');
  const failed = last.filter(({ state }) => state === 'failed');
  const [{ replaced }] = await cluster.query('select count(replaced_by) as replaced from tasks');
  const figures = {
    tasks: count,
    seconds: Math.round((Date.now() - startedAt) / 1000),
    completed: completed.length,
    replaced: Number(replaced),
    failed: failed.length,
    unfinished: count - completed.length - failed.length,
    publishedTwice: [...pushes.values()].filter((times) => times > 1).length,
    completedWithoutPush: completed.filter(({ title }) => !pushes.has(title)).length,
    crashed: [front, ...workers].filter(({ child }) => (child.exitCode ?? child.signalCode) !== null).length,
    failures: [...new Set(failed.map(({ error }) => error))],
    loggedErrors: [
      ...new Set(
        everyone.flatMap(({ entries }) =>
          entries.filter(({ level }) => level === 'error').map(({ msg, err }) => `${msg}: ${err?.message}`),
        ),
      ),
    ],
  };
  if (figures.replaced === 0) throw new Error('No fault struck a running task.');
  const { unfinished, publishedTwice, completedWithoutPush, crashed } = figures;
  // A task that loses two workers is meant to fail.
  const wronglyFailed = failed.filter(({ error }) => !error.startsWith('Task was orphaned')).length;
  return {
    figures,
    targets: [
      {
        figure: `Soak of ${number(count)} tasks`,
        target: 'every task ends, none is published twice',
        measured: `${unfinished} unfinished, ${publishedTwice} published twice`,
        value: unfinished + publishedTwice,
        met: unfinished + publishedTwice + completedWithoutPush + crashed + wronglyFailed === 0,
      },
    ],
    table: [
      ['Completed', 'Failed', 'Replaced on the way', 'Completed without a push', 'Processes that crashed', 'Seconds'],
      [figures.completed, figures.failed, figures.replaced, completedWithoutPush, crashed, figures.seconds],
    ],
  };
}
