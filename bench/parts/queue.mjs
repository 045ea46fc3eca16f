import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { openInstance } from '../../dist/app/service/instance.js';
import { Environment } from '../../dist/platform/config/index.js';
import { inTransaction } from '../../dist/platform/database/index.js';
import { startStores } from '../harness/cluster.mjs';
import { cell, interleave, ratioTarget, spread, timed } from '../harness/figures.mjs';
import { PATH } from '../harness/scope.mjs';
import { generateRepository } from '../repositories.mjs';

const CLAIMERS = 4;
const ROUNDS = 5;
const DONE = { state: 'completed', message: 'Completed' };
const STORES = { SQLite: async () => ({}), 'PostgreSQL and BullMQ': async (scope) => (await startStores(scope)).env };

/** Tasks that are claimed and ended with no workspace and no agent. */
async function openQueue(scope, store) {
  const dir = scope.folder();
  const env = {
    PATH,
    HOME: dir,
    PROPR_DATA_DIR: join(dir, 'data'),
    LOG_LEVEL: 'silent',
    ...(await STORES[store](scope)),
  };
  const { db, repos, tasks, leases, queue, close } = await openInstance(new Environment(env));
  scope.defer(close);
  generateRepository(join(dir, 'origin.git'), 1);
  const repository = await repos.add(join(dir, 'origin.git'), { watched: false });
  queue.listen(() => {});
  const task = { jobType: 'processGitHubIssue', repository, title: 'Nothing', input: { request: 'Nothing' } };
  const submit = (trx) => tasks.create({ ...task, item: { kind: 'submission', key: randomUUID() } }, trx);
  return { db, leases, submit };
}

async function rates(scope, count) {
  const sides = {};
  for (const store of Object.keys(STORES)) {
    const { leases, submit } = await openQueue(scope, store);
    sides[store] = async () => {
      const submitMs = await timed(async () => {
        for (let made = 0; made < count; made++) await submit();
      });
      let ended = 0;
      async function drain() {
        for (let lease = await leases.next(); lease; lease = await leases.next(), ended++) await lease.end(DONE);
      }
      const drainMs = await timed(() => Promise.all(Array.from({ length: CLAIMERS }, drain)));
      if (ended !== count) throw new Error(`${ended} of ${count} tasks were claimed.`);
      return { submitted: (count * 1000) / submitMs, ended: (count * 1000) / drainMs };
    };
  }
  const samples = await interleave(sides, { rounds: ROUNDS, warmUps: 2 });
  const median = (store, name) => Math.round(spread(samples[store].map((sample) => sample[name])).median);
  return (store) => ({ submittedPerSecond: median(store, 'submitted'), endedPerSecond: median(store, 'ended') });
}

/** One claim, after which the task is ended and another submitted, so that as many wait again. */
async function claimWith(scope, store, waiting) {
  const { db, leases, submit } = await openQueue(scope, store);
  for (let made = 0; made < waiting; made += 100) {
    await inTransaction(db, async (trx) => {
      for (let count = 0; count < 100; count++) await submit(trx);
    });
  }
  return async () => {
    let lease;
    const ms = await timed(async () => {
      lease = await leases.next();
    });
    await lease.end(DONE);
    await submit();
    return ms;
  };
}

export async function queue(scope, { scaled }) {
  const ratesOf = await rates(scope, scaled(200));
  const figures = [];
  for (const store of Object.keys(STORES)) {
    const sides = { few: await claimWith(scope, store, 100), many: await claimWith(scope, store, 10_000) };
    const { few, many } = await interleave(sides, { rounds: scaled(200), warmUps: 20 });
    figures.push({ store, ...ratesOf(store), claimWith100: spread(few), claimWith10000: spread(many) });
  }
  const share = figures[1].endedPerSecond / figures[0].endedPerSecond;
  return {
    figures,
    targets: [
      ...figures.map(({ store, claimWith100, claimWith10000 }) =>
        ratioTarget(
          `A claim with 10,000 tasks waiting, ${store}`,
          claimWith10000.median,
          claimWith100.median,
          1.5,
          'one with 100',
        ),
      ),
      {
        figure: 'Tasks claimed and ended a second, PostgreSQL and BullMQ',
        target: "at least 0.5 × SQLite's",
        measured: `${share.toFixed(2)} ×`,
        value: share,
        met: share >= 0.5,
      },
    ],
    table: [
      ['Store', 'Submitted a second', 'Claimed and ended a second', 'A claim, 100 waiting', 'A claim, 10,000 waiting'],
      ...figures.map((each) => [
        each.store,
        each.submittedPerSecond,
        each.endedPerSecond,
        cell(each.claimWith100),
        cell(each.claimWith10000),
      ]),
    ],
  };
}
