import { sql } from 'kysely';
import { expect, test } from 'vitest';
import { proofSchema } from '../../../src/contract/index.js';
import { dropTables } from '../../../src/features/backup/tables.js';
import { applyMigrations, dialectOf } from '../../../src/platform/database/index.js';
import { migrations } from '../../../src/platform/database/schema.js';
import { testDatabase } from '../../support/store.js';

const proof = (exitCode: number) => ({
  status: exitCode ? 'failed' : 'passed',
  checks: [{ command: 'npm test', exitCode, timedOut: false, output: 'out' }],
  repairRounds: 1,
  baseFails: exitCode ? true : null,
  testsFailOnBase: null,
  deletedTests: ['a.test.js'],
});

const rows = {
  done: { commit_id: 'a', proof: JSON.stringify(proof(0)) },
  checks_failed: { commit_id: 'a', proof: JSON.stringify(proof(1)) },
  incomplete: { commit_id: 'a', proof: JSON.stringify(proof(1)), incomplete: 1 },
  answered: { answered: 1 },
  no_changes: {},
  failed: { state: 'failed', commit_id: 'a' },
  cancelled: { state: 'cancelled' },
  running: { state: 'running' },
};

test("the first release's tasks keep their verdicts, and their proofs and saved progress gain the new fields", async () => {
  const db = await testDatabase();
  const names = Object.keys(migrations);
  await db.transaction().execute(async (trx) => {
    await dropTables(trx);
    await applyMigrations(trx, dialectOf(trx), names.slice(0, names.indexOf('create-merging') + 1));
    for (const [uid, row] of Object.entries(rows)) {
      const texts = 'correlation_id job_type repository_id repository title lineage_root work_id serial_key'.split(' ');
      const required = {
        ...Object.fromEntries(texts.map((name) => [name, uid])),
        input: '{}',
        overrides: '{}',
        created_at: 0,
      };
      await trx
        .insertInto('tasks')
        .values({ ...required, uid, state: 'completed', ...row })
        .execute();
    }
    const progress = JSON.stringify({ step: 'publish', saved: 'abc', proof: proof(1), provedTree: 'tree' });
    await sql`insert into task_work values ('running', 'r', ${progress}, 0)`.execute(trx);
    await applyMigrations(trx, dialectOf(trx));
  });

  const tasks = await db.selectFrom('tasks').selectAll().orderBy('id').execute();
  expect(tasks.map(({ outcome }) => outcome)).toEqual([...Object.keys(rows).slice(0, -1), null]);
  expect(proofSchema.parse(JSON.parse(tasks[0].proof))).toMatchObject({ ...proof(0), checks: [{ verdict: 'passed' }] });
  const progress = JSON.parse((await db.selectFrom('task_work').selectAll().executeTakeFirstOrThrow()).progress);
  expect(progress).toMatchObject({ step: 'publish', saved: 'abc', agentStatus: 'done', concerns: [], runConcerns: [] });
  expect(proofSchema.parse(progress.proof).checks).toMatchObject([{ verdict: 'failed', output: 'out' }]);
});
