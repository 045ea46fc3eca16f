import { type Kysely, sql } from 'kysely';
import type { Migration } from '../columns.js';

const BATCH_SIZE = 200;

/** The stored shapes as this migration finds them. */
interface Stored {
  tasks: { id: number; proof: string | null; outcome: string | null };
  task_work: { work_id: string; progress: string };
}
interface StoredProof {
  checks: { exitCode: number | null; timedOut: boolean }[];
}

function upgradeProof(proof: StoredProof) {
  const checks = proof.checks.map((check) => {
    const verdict = check.exitCode === 0 ? 'passed' : check.exitCode === null && !check.timedOut ? 'not_run' : 'failed';
    return { verdict, tests: null, base: null, ...check };
  });
  return { tests: null, failingOnBase: [], inferred: null, notes: [], ...proof, checks };
}

/** Stores each ended task's verdict as it was computed until now, and gives stored proofs their new fields. */
export const addTaskOutcomes: Migration = async ({ db: untyped }) => {
  const db = untyped as Kysely<Stored>;
  await db.schema.alterTable('tasks').addColumn('outcome', 'text').execute();
  await db.schema
    .alterTable('tasks')
    .addColumn('concerns', 'text', (column) => column.notNull().defaultTo('[]'))
    .execute();
  await sql`update tasks set outcome = case
      when state <> 'completed' then state
      when commit_id is null and answered = 1 then 'answered'
      when commit_id is null then 'no_changes'
      when incomplete = 1 then 'incomplete'
      when proof like '{"status":"failed"%' then 'checks_failed'
      else 'done' end
    where state in ('completed', 'failed', 'cancelled')`.execute(db);
  await db.schema.createIndex('tasks_by_outcome_id').on('tasks').columns(['outcome', 'id']).execute();
  await upgradeTaskProofs(db);
  await upgradeProgress(db);
};

async function upgradeTaskProofs(db: Kysely<Stored>): Promise<void> {
  const proved = db.selectFrom('tasks').select(['id', 'proof']).where('proof', 'is not', null).orderBy('id');
  for (let after: number | undefined = 0; after !== undefined; ) {
    const rows: Pick<Stored['tasks'], 'id' | 'proof'>[] = await proved
      .where('id', '>', after)
      .limit(BATCH_SIZE)
      .execute();
    for (const { id, proof } of rows) {
      const upgraded = proof && JSON.stringify(upgradeProof(JSON.parse(proof)));
      await db.updateTable('tasks').set({ proof: upgraded }).where('id', '=', id).execute();
    }
    after = rows.at(-1)?.id;
  }
}

async function upgradeProgress(db: Kysely<Stored>): Promise<void> {
  for (const { work_id } of await db.selectFrom('task_work').select('work_id').execute()) {
    const row = await db
      .selectFrom('task_work')
      .select('progress')
      .where('work_id', '=', work_id)
      .executeTakeFirstOrThrow();
    const stored = JSON.parse(row.progress);
    const progress = JSON.stringify({
      agentStatus: 'done',
      toldOfOldFailures: false,
      askedAboutTests: false,
      runConcerns: [],
      concerns: [],
      ...stored,
      proof: stored.proof && upgradeProof(stored.proof),
      // Its checks were never compared with the base, so they cannot stand in for a new proof.
      provedTree: null,
    });
    await db.updateTable('task_work').set({ progress }).where('work_id', '=', work_id).execute();
  }
}
