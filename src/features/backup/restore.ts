import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { sql } from 'kysely';
import { messageOf, OWNER_ID, OWNER_TOKEN_FILE, PullwrightError } from '../../contract/index.js';
import { instanceId } from '../../domain/extensions/index.js';
import type { Environment } from '../../platform/config/index.js';
import { type Database, inTransaction, unknownMigration } from '../../platform/database/index.js';
import { openVault } from '../../platform/secrets/index.js';
import { type ExportedTable, exportedTables } from './contents.js';
import type { BackupSummary } from './export.js';
import { damaged, type Header, headerSchema, readLines } from './format.js';
import { load } from './load.js';
import { requireStopped } from './presence.js';
import { describePlace, withDatabase } from './store.js';
import { doWithoutSecrets } from './vault-values.js';

/** An instance that was only started, or signed in to, has rows here. */
const FILLED_AT_START: ExportedTable[] = [
  'extension_instance_identity',
  'instance_members',
  'audit_events',
  'inbox',
  'inbox_reads',
  'scheduled_jobs',
];

/** One transaction: whatever goes wrong, the instance stays as it was. */
export async function restoreExport(
  environment: Environment,
  path: string,
  { overwrite, last }: { overwrite: boolean; last(trx: Database): Promise<void> },
) {
  const lines = readLines(path);
  try {
    const header = headerSchema.safeParse((await lines.next()).value?.json).data;
    if (!header) throw damaged(path, 'it has no header');
    requireKnownSchema(header, path);
    const replaceContents = async (db: Database) => {
      await requireStopped(db);
      const vault = await openVault({ db, environment });
      return inTransaction(db, async (trx): Promise<BackupSummary> => {
        if (await isUsed(trx)) await requireReplaceable(trx, header, describePlace(environment), overwrite);
        const { tasks, leftOut } = await load(trx, vault, lines, header).catch((cause) => {
          throw cause instanceof PullwrightError ? cause : notLoaded(path, cause);
        });
        await doWithoutSecrets(trx, vault);
        await last(trx);
        // With no session left, the next start must print the owner's sign-in link again.
        await trx.updateTable('instance_members').set({ signed_in_at: null }).where('id', '=', OWNER_ID).execute();
        return { instanceId: header.instanceId, exportedAt: header.exportedAt, tasks, leftOut };
      });
    };
    const summary = await withDatabase(environment, replaceContents, { mayBeEmpty: true });
    await rm(join(environment.dataDir, OWNER_TOKEN_FILE), { force: true });
    return summary;
  } finally {
    await lines.return();
  }
}

const notLoaded = (path: string, cause: unknown) =>
  new PullwrightError(
    'invalid_input',
    `${path} could not be restored (${messageOf(cause)}), so nothing was changed; mend that, or use another copy.`,
    { cause },
  );

function requireKnownSchema({ migrations }: Header, path: string): void {
  const unknown = unknownMigration(migrations);
  if (!unknown) return;
  throw new PullwrightError(
    'invalid_input',
    `${path} was made by a newer Pullwright (it has the migration "${unknown}"); upgrade this one.`,
  );
}

async function isUsed(trx: Database): Promise<boolean> {
  if (await trx.selectFrom('instance_members').select('id').where('id', '!=', OWNER_ID).executeTakeFirst()) return true;
  for (const table of ['vault', ...exportedTables.filter((table) => !FILLED_AT_START.includes(table))]) {
    if ((await sql`select 1 from ${sql.table(table)} limit 1`.execute(trx)).rows.length > 0) return true;
  }
  return false;
}

async function requireReplaceable(trx: Database, header: Header, place: string, overwrite: boolean): Promise<void> {
  const present = await instanceId(trx);
  if (present !== header.instanceId) {
    throw new PullwrightError(
      'conflict',
      `The export is of the instance ${header.instanceId}, but ${place} holds ${present}; restore elsewhere, or run \`pullwright reset --full\` first.`,
    );
  }
  if (overwrite) return;
  throw new PullwrightError(
    'conflict',
    `The instance in ${place} has data, which a restore replaces, secrets included; add --overwrite to go back to ${header.exportedAt}.`,
  );
}
