import { type Database, inTransaction } from '../../platform/database/index.js';
import type { Vault } from '../../platform/secrets/index.js';
import type { Account } from './account.js';

const DOMAIN = 'agent-account';

export class AccountStorage {
  constructor(
    private readonly db: Database,
    private readonly vault: Vault,
  ) {}

  async load(db = this.db): Promise<Account[]> {
    const rows = await db.selectFrom('agent_accounts').selectAll().orderBy('position').execute();
    const secrets = await this.vault.list(db, DOMAIN);
    // A row without secrets was removed between the two reads.
    return rows.flatMap(({ id, settings }) => {
      const sealed = secrets.get(id);
      return sealed ? [{ id, ...JSON.parse(settings), ...JSON.parse(sealed.toString()), discovered: false }] : [];
    });
  }

  /** Replaces the list by what `edit` makes of it. Concurrent edits run one after the other. */
  change(edit: (accounts: Account[]) => Account[]): Promise<void> {
    return inTransaction(this.db, async (trx) => {
      const before = await this.load(trx);
      const after = edit(before);
      await trx.deleteFrom('agent_accounts').execute();
      for (const { id } of before) await this.vault.delete(trx, DOMAIN, id);
      for (const [position, { id, envVars, providerKey, discovered: _, ...settings }] of after.entries()) {
        await trx
          .insertInto('agent_accounts')
          .values({ id, position, settings: JSON.stringify(settings) })
          .execute();
        await this.vault.put(trx, DOMAIN, id, JSON.stringify({ envVars, providerKey }));
      }
    });
  }
}
