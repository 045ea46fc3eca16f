import { join } from 'node:path';
import { loadSqlite } from '../../dist/platform/database/sqlite-binding.js';
import { cell, interleave, ratioTarget, spread, timed } from '../harness/figures.mjs';
import { EDITING_AGENT, startService } from '../harness/service.mjs';
import { generateRepository } from '../repositories.mjs';

const FIVE_MINUTES_MS = 300_000;

/** Copies the one task that really ran, with its timeline. Every tenth copy failed, and the last 50 of those still need a person. */
function multiply(dataDir, count) {
  const db = new (loadSqlite())(join(dataDir, 'pullwright.db'));
  const id = "printf('%08x-0000-4000-8000-000000000000', n * 2654435761 % 4294967296)";
  const changed = {
    ...Object.fromEntries(
      ['uid', 'correlation_id', 'lineage_root', 'work_id', 'serial_key', 'item_id'].map((name) => [name, id]),
    ),
    idempotency_key: 'null',
    title: "'Task ' || n",
    state: "iif(n % 10, state, 'failed')",
    outcome: "iif(n % 10, outcome, 'failed')",
    created_at: `created_at - (${count} - n) * ${FIVE_MINUTES_MS}`,
  };
  const columns = db.pragma('table_info(tasks)').flatMap(({ name }) => (name === 'id' ? [] : name));
  db.exec(`pragma cache_size = -500000; begin;
    with recursive numbers(n) as (select 1 union all select n + 1 from numbers where n < ${count - 1})
    insert into tasks (${columns}) select ${columns.map((name) => changed[name] ?? name)} from numbers, tasks;
    insert into work_items (uid, key, kind, repository_id, title, state, reason, created_at, updated_at)
    select uid, uid, item_kind, repository_id, title, iif(id > ${count - 500} and state = 'failed', 'needs_person', 'done'),
      nullif(outcome, 'done'), created_at, created_at from tasks where id > 1;
    insert into task_events (task_id, at, type, data)
    select uid, at, type, data from tasks cross join task_events where tasks.id > 1
      and task_id = (select uid from tasks where id = 1);
    commit; pragma wal_checkpoint(truncate)`);
  const middle = db
    .prepare('select uid from tasks where id = ?')
    .pluck()
    .get(count / 2);
  db.close();
  return middle;
}

async function serviceWith(scope, count) {
  const origin = join(scope.folder(), 'origin.git');
  generateRepository(origin, 200);
  const first = await startService(scope);
  await first.addAgent(EDITING_AGENT);
  await first.runTask(await first.addRepository(origin));
  first.child.kill();
  await first.child.exited;
  const taskId = multiply(first.dataDir, count);
  const { url, token } = await startService(scope, { dir: first.dir });
  return (path) => () =>
    timed(async () => {
      const response = await fetch(url + path.replace(':id', taskId), {
        headers: { authorization: `Bearer ${token}` },
      });
      const body = await response.text();
      if (!/"Task \d+"/.test(body)) throw new Error(`${path} answered ${response.status}: ${body}`);
    });
}

export async function views(scope, { scaled }) {
  const [small, large] = [await serviceWith(scope, 1000), await serviceWith(scope, 100_000)];
  const paths = {
    'Task list': '/api/tasks',
    'Work list': '/api/work-items',
    'Task detail': '/api/tasks/:id',
    Dashboard: '/api/dashboard',
  };
  const figures = [];
  for (const [view, path] of Object.entries(paths)) {
    const samples = await interleave({ small: small(path), large: large(path) }, { rounds: scaled(100), warmUps: 20 });
    figures.push({ view, with1000: spread(samples.small), with100000: spread(samples.large) });
  }
  return {
    figures,
    targets: figures.map(({ view, with1000, with100000 }) =>
      ratioTarget(`${view} with 100,000 tasks`, with100000.median, with1000.median, 2, 'its time with 1,000'),
    ),
    table: [
      ['View', '1,000 tasks', '100,000 tasks'],
      ...figures.map(({ view, with1000, with100000 }) => [view, cell(with1000), cell(with100000)]),
    ],
  };
}
