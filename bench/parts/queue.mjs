import { join } from 'node:path';
import { openInstance } from '../../dist/app/service/instance.js';
import { Environment } from '../../dist/platform/config/index.js';
import { startStores } from '../harness/cluster.mjs';
import { timed } from '../harness/figures.mjs';
import { PATH } from '../harness/scope.mjs';
import { generateRepository } from '../repositories.mjs';

const CLAIMERS = 4;

/** Submits them all, then claims and ends each with no workspace and no agent. */
async function measure(scope, store, variables, count) {
  const dir = scope.folder();
  const env = { PATH, HOME: dir, PROPR_DATA_DIR: join(dir, 'data'), LOG_LEVEL: 'silent', ...variables };
  const { repos, tasks, claims, queue, close } = await openInstance(new Environment(env));
  scope.defer(close);
  generateRepository(join(dir, 'origin.git'), 1);
  const repository = await repos.add(join(dir, 'origin.git'), { watched: false });
  queue.listen(() => {});

  const task = { jobType: 'processGitHubIssue', repository, title: 'Nothing', input: { request: 'Nothing' } };
  const submitMs = await timed(async () => {
    for (let made = 0; made < count; made++) await tasks.create(task);
  });
  let ended = 0;
  async function drain() {
    for (let lease = await claims.next(); lease; lease = await claims.next(), ended++) {
      await lease.end({ state: 'completed', message: 'Completed' });
    }
  }
  const drainMs = await timed(() => Promise.all(Array.from({ length: CLAIMERS }, drain)));
  if (ended !== count) throw new Error(`${ended} of ${count} tasks were claimed.`);
  const perSecond = (ms) => Math.round((count * 1000) / ms);
  return { store, tasks: count, submittedPerSecond: perSecond(submitMs), endedPerSecond: perSecond(drainMs) };
}

export async function queue(scope, { scaled }) {
  const figures = [
    await measure(scope, 'SQLite', {}, scaled(500)),
    await measure(scope, 'PostgreSQL and BullMQ', (await startStores(scope)).env, scaled(500)),
  ];
  return {
    figures,
    table: [['Store', 'Tasks', 'Submitted a second', 'Claimed and ended a second'], ...figures.map(Object.values)],
  };
}
