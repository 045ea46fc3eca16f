import type { Database } from '../../platform/database/index.js';
import type { Vault } from '../../platform/secrets/index.js';
import { type End, type Header, lineSchema, type Row, type readLines } from './format.js';
import { rebuildFor } from './rebuild.js';
import { putSavedWork } from './vault-values.js';

const BATCH = { rows: 100, bytes: 4 * 2 ** 20 };

/** Replaces the database with the lines after the header: rows in the export's schema, then saved work in today's. */
export async function load(trx: Database, vault: Vault, lines: ReturnType<typeof readLines>, header: Header) {
  const { tables, migrateOn } = await rebuildFor(trx, header);
  let rows: RowBatch | null = new RowBatch(trx);
  let pieces: Buffer[] = [];
  let end: End | undefined;
  let number = 1;
  let tasks = 0;
  for await (const { json, bytes, sha256Before } of lines) {
    number++;
    const line = lineSchema.safeParse(json).data;
    if (!line || end || (line.is === 'row' && !(rows && tables.includes(line.table)))) {
      throw new Error(`line ${number} is not one of an export`);
    }
    if (line.is === 'end' && line.sha256 !== sha256Before()) {
      throw new Error('it was changed after the export, and no longer has the SHA-256 in its last line');
    }
    if (line.is === 'row') {
      if (line.table === 'tasks') tasks++;
      await rows?.add(line.table, line.row, bytes);
      continue;
    }
    if (rows) await rows.flush().then(migrateOn);
    rows = null;
    if (line.is === 'end') {
      end = line;
      continue;
    }
    pieces.push(Buffer.from(line.base64, 'base64'));
    if (!line.last) continue;
    await putSavedWork(trx, vault, line.workId, Buffer.concat(pieces));
    pieces = [];
  }
  if (!end) throw new Error('its end is missing');
  await requireOneIdentity(trx, header.instanceId);
  return { leftOut: end.leftOut, tasks };
}

/** Revisions are valid only with the identity that they were saved under. */
async function requireOneIdentity(trx: Database, instanceId: string): Promise<void> {
  const identities = await trx.selectFrom('extension_instance_identity').select('id').execute();
  if (identities.map(({ id }) => id).join() !== instanceId) throw new Error("its identity is not its header's");
  for (const table of ['extension_profile_revisions', 'extension_task_selections'] as const) {
    const foreign = trx.selectFrom(table).select('instance_id').where('instance_id', '!=', instanceId).limit(1);
    if (await foreign.executeTakeFirst()) throw new Error('it holds extension profiles of another instance');
  }
}

class RowBatch {
  private table: string | undefined;
  private rows: Row[] = [];
  private bytes = 0;

  constructor(private readonly trx: Database) {}

  async add(table: string, row: Row, bytes: number): Promise<void> {
    if (table !== this.table || this.rows.length >= BATCH.rows || this.bytes >= BATCH.bytes) await this.flush();
    this.table = table;
    this.rows.push(row);
    this.bytes += bytes;
  }

  async flush(): Promise<void> {
    if (this.table) await this.trx.withTables<Record<string, Row>>().insertInto(this.table).values(this.rows).execute();
    this.table = undefined;
    this.rows = [];
    this.bytes = 0;
  }
}
