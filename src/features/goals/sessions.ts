import { type KeptSession, packSession, unpackSession } from '../../engine/runs/index.js';
import { type Database, inTransaction } from '../../platform/database/index.js';
import { stageBlob, type Vault } from '../../platform/secrets/index.js';

const DOMAIN = 'goal-session';

/** The agent CLI's own record of each goal's conversation. */
export class GoalSessions {
  constructor(
    private readonly db: Database,
    private readonly vault: Vault,
    readonly maxBytes: number,
  ) {}

  async read(goalId: number): Promise<KeptSession | null> {
    const stored = await this.vault.get(this.db, DOMAIN, String(goalId));
    return stored ? unpackSession(stored) : null;
  }

  /** Null forgets it. */
  async keep(goalId: number, session: KeptSession | null, db = this.db): Promise<void> {
    const blob = session && (await stageBlob(db, packSession(session)));
    await inTransaction(db, async (trx) => {
      if (blob) await this.vault.put(trx, DOMAIN, String(goalId), blob);
      else await this.vault.delete(trx, DOMAIN, String(goalId));
      await trx
        .updateTable('goals')
        .set({ session_at: session && Date.now() })
        .where('id', '=', goalId)
        .execute();
    });
  }

  async removeOlderThan(time: number): Promise<void> {
    for (const { id } of await this.db.selectFrom('goals').select('id').where('session_at', '<', time).execute()) {
      await this.keep(id, null);
    }
  }
}
