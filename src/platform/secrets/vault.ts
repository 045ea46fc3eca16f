import { sql } from 'kysely';
import type { Environment } from '../config/index.js';
import { afterCommit, type Database, inTransaction } from '../database/index.js';
import { openBlob } from './blobs.js';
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
    db
      .selectFrom('vault')
      .leftJoin('blobs', 'blobs.id', 'blob_id')
      .select(['key', 'vault.sealed', 'blob_id', 'blobs.sealed as blob'])
      .where('domain', '=', domain);
  type Row = { key: string; sealed: Buffer; blob_id: string | null; blob: Buffer | null };
  const unseal = async (db: Database, domain: string, row: Row) => {
    try {
      const value = cipher.open(domain, row.key, row.sealed);
      return row.blob_id ? openBlob(value, row.blob ?? Buffer.alloc(0)) : value;
    } catch (error) {
      await assertRootUnchanged(db, cipher);
      throw error;
    }
  };
  async function remove(trx: Database, domain: string, key: string): Promise<void> {
    const row = trx.deleteFrom('vault').where('domain', '=', domain).where('key', '=', key);
    const id = (await row.returning('blob_id').executeTakeFirst())?.blob_id;
    // Its key is gone, so a failure here leaves only noise, for `removeUnnamedBlobs`.
    const removeBlob = (id: string) => options.db.deleteFrom('blobs').where('id', '=', id).execute();
    if (id) afterCommit(trx, () => void removeBlob(id).catch(() => {}));
  }
  return {
    async put(db, domain, key, value) {
      const isBlob = typeof value !== 'string' && !Buffer.isBuffer(value);
      const plain = isBlob ? value.key : value;
      const sealed = cipher.seal(domain, key, typeof plain === 'string' ? Buffer.from(plain) : plain);
      await inTransaction(db, async (trx) => {
        await assertRootUnchanged(trx, cipher);
        await remove(trx, domain, key);
        await trx
          .insertInto('vault')
          .values({ domain, key, sealed, blob_id: isBlob ? value.id : null })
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
    delete: (db, domain, key) => inTransaction(db, (trx) => remove(trx, domain, key)),
  };
}
