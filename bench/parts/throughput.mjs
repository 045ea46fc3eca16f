import { startCluster } from '../harness/cluster.mjs';
import { rounded } from '../harness/figures.mjs';
import { EDITING_AGENT } from '../harness/service.mjs';

const CONCURRENCY = 2;
const WAIT_SECONDS = 3;

export async function throughput(scope, { scaled }) {
  const cluster = await startCluster(scope, { WORKER_CONCURRENCY: CONCURRENCY });
  const { front, repository } = cluster;
  await front.addAgent(`sleep ${WAIT_SECONDS}; ${EDITING_AGENT}`);
  async function run(tasks) {
    for (let task = 0; task < tasks; task++) await front.api.submitTask({ repository, instruction: 'Wait' });
    await scope.until(async () => (await cluster.unfinished()) === 0);
  }
  const figures = [];
  let started = 0;
  for (const workers of [1, 2, 4]) {
    for (; started < workers; started++) await cluster.startWorker();
    // Each new worker clones the repository.
    await run(workers * CONCURRENCY);
    const tasks = workers * CONCURRENCY * scaled(6);
    const startedAt = Date.now();
    await run(tasks);
    const perMinute = rounded((tasks * 60_000) / (Date.now() - startedAt), 1);
    figures.push({ workers, tasks, perMinute, ceiling: (workers * CONCURRENCY * 60) / WAIT_SECONDS });
  }
  const [failure] = await cluster.query('select error from tasks where commit_id is null');
  if (failure) throw new Error(`A task published nothing: ${failure.error}`);
  return {
    figures,
    table: [['Workers', 'Tasks', 'Tasks a minute', 'With no overhead'], ...figures.map(Object.values)],
  };
}
