import { join } from 'node:path';
import { startCluster } from '../harness/cluster.mjs';
import { faultsOf, smallDisk } from '../harness/faults.mjs';
import { number } from '../harness/figures.mjs';
import { EDITING_AGENT } from '../harness/service.mjs';
import { generateRepository, git } from '../repositories.mjs';

const LEASE_MS = 10_000;
const LOCAL_REPOSITORIES = 20;
/** These are on the scripted GitHub, and are submitted while it refuses the token. */
const HOSTED_TASKS = 50;
/** With no task ending for this long, the rest count as stuck. */
const STUCK_MS = 90_000;

/** From the repositories themselves: how often each task's commit was pushed, to any branch. */
function pushesByTitle(origins) {
  const pushes = new Map();
  for (const origin of origins) {
    for (const title of git(origin, ['log', '--walk-reflogs', '--branches', '--format=%s']).split('\n')) {
      if (title.startsWith('Soak')) pushes.set(title, (pushes.get(title) ?? 0) + 1);
    }
  }
  return pushes;
}

export async function soak(scope, { scaled }) {
  const count = Math.max(scaled(10_000), 200);
  const github = await scope.server('fake-github.ts', ({ startFakeGitHub }) => startFakeGitHub());
  const cluster = await startCluster(scope, {
    ...github.env,
    WORKER_CONCURRENCY: 2,
    MIN_FREE_DISK_MB: 100,
    TASK_STATE_RECONCILIATION_INTERVAL_MS: 10_000,
    TASK_STATE_RECONCILIATION_ORPHAN_GRACE_MS: LEASE_MS,
  });
  const { front } = cluster;
  const hosted = await github.createRepo();
  const origins = Array.from({ length: LOCAL_REPOSITORIES }, () => join(scope.folder(), 'origin.git'));
  const repositories = [];
  for (const origin of origins) {
    generateRepository(origin, 20);
    repositories.push(await front.addRepository(origin));
  }
  const hostedId = await front.addRepository(hosted.url);
  origins.push(hosted.state.dir);
  for (const origin of origins) git(origin, ['config', 'core.logAllRefUpdates', 'always']);
  await front.addAgent(EDITING_AGENT);
  const submit = (repository, task) => front.api.submitTask({ repository, instruction: `Soak ${task}` });
  for (let task = HOSTED_TASKS; task < count; task++) await submit(repositories[task % LOCAL_REPOSITORIES], task);

  async function refuseToken() {
    const { grants } = github.server;
    const grant = grants.get(github.bot.token);
    grants.delete(github.bot.token);
    for (let task = 0; task < HOSTED_TASKS; task++) await submit(hostedId, task);
    const tried = `select 1 from tasks where repository_id = '${hostedId}' and state in ('waiting', 'failed')`;
    await scope.until(async () => (await cluster.query(tried)).length >= HOSTED_TASKS / 5, 1000);
    grants.set(github.bot.token, grant);
  }

  const startedAt = Date.now();
  const workers = await Promise.all([smallDisk(scope), undefined, undefined].map(cluster.startWorker));
  const everyone = [front, ...workers];
  const progress = { left: count, at: Date.now() };
  const downTo = (most) =>
    scope.until(async () => {
      const left = await cluster.unfinished();
      if (left !== progress.left) Object.assign(progress, { left, at: Date.now() });
      return left <= most || Date.now() - progress.at > STUCK_MS;
    }, 1000);
  const faults = [refuseToken, ...faultsOf(scope, cluster, workers, everyone)];
  for (const [position, fault] of faults.entries()) {
    await downTo(count * (1 - (position + 1) / (faults.length + 2)));
    await fault();
    console.error(`soak: fault ${position + 1} of ${faults.length} is over, with ${progress.left} tasks left`);
  }
  await downTo(0);

  const last = await cluster.query('select title, state, error, commit_id from tasks where replaced_by is null');
  const pushes = pushesByTitle(origins);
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
  return {
    figures,
    targets: [
      {
        figure: `Soak of ${number(count)} tasks`,
        target: 'none is lost, fails or is published twice',
        measured: `${unfinished} unfinished, ${figures.failed} failed, ${publishedTwice} published twice`,
        value: unfinished + publishedTwice,
        met: unfinished + publishedTwice + completedWithoutPush + crashed + figures.failed === 0,
      },
    ],
    table: [
      ['Completed', 'Failed', 'Replaced on the way', 'Completed without a push', 'Processes that crashed', 'Seconds'],
      [figures.completed, figures.failed, figures.replaced, completedWithoutPush, crashed, figures.seconds],
    ],
  };
}
