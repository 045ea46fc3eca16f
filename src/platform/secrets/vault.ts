import { sql } from 'kysely';
import type { Environment } from '../config/index.js';
import { type Database, inTransaction } from '../database/index.js';
import { assertRootUnchanged, settleRoot } from './vault-root.js';
import type { Vault } from './vault-types.js';

interface VaultOptions {
  db: Database;
  environment: Environment;
  /**
   * Move to the highest-ranked root key. Only for the service: a command's shell may have a SESSION_SECRET for some other
   * program, and moving to that would lock the service out of its secrets.
   */
  moveRoot?: boolean;
}

/** Throws `invalid_config` when the root key that the database is under is missing or has changed. */
export async function openVault(options: VaultOptions): Promise<Vault> {
  const cipher = await settleRoot(options.db, options.environment, options.moveRoot ?? false);
  const rowsOf = (db: Database, domain: string) =>
    db.selectFrom('vault').select(['key', 'sealed']).where('domain', '=', domain);
  const unseal = async (db: Database, domain: string, row: { key: string; sealed: Buffer }) => {
    try {
      return cipher.open(domain, row.key, row.sealed);
    } catch (error) {
      await assertRootUnchanged(db, cipher);
      throw error;
    }
  };
  return {
    async put(db, domain, key, plain) {
      const sealed = cipher.seal(domain, key, typeof plain === 'string' ? Buffer.from(plain) : plain);
      await inTransaction(db, async (trx) => {
        await assertRootUnchanged(trx, cipher);
        await trx
          .insertInto('vault')
          .values({ domain, key, sealed })
          .onConflict((conflict) =>
            conflict.columns(['domain', 'key']).doUpdateSet((row) => ({ sealed: row.ref('excluded.sealed') })),
          )
          .execute();
      });
    },
    async get(db, domain, key) {
      const row = await rowsOf(db, domain).where('key', '=', key).executeTakeFirst();
      return row ? unseal(db, domain, row) : null;
    },
    async list(db, domain, keyPrefix = '') {
      // Not LIKE, which has wildcards and, in SQLite, ignores case.
      const start = sql<string>`substr(${sql.ref('key')}, 1, ${[...keyPrefix].length})`;
      const values = new Map<string, Buffer>();
      for (const row of await rowsOf(db, domain).where(start, '=', keyPrefix).orderBy('key').execute()) {
        values.set(row.key, await unseal(db, domain, row));
      }
      return values;
    },
    delete: (db, domain, key) =>
      inTransaction(db, async (trx) => {
        await trx.deleteFrom('vault').where('domain', '=', domain).where('key', '=', key).execute();
      }),
  };
}
