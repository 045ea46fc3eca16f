import { type Database, inTransaction } from '../../platform/database/index.js';
import { stageBlob, type Vault } from '../../platform/secrets/index.js';

const DOMAIN = 'goal-session';

interface AgentSession {
  agent: string;
  id: string;
  archive: Buffer;
}

/** The agent CLI's own record of each goal's conversation. It holds all that the agent read, so it is in the vault. */
export class GoalSessions {
  constructor(
    private readonly db: Database,
    private readonly vault: Vault,
    readonly maxBytes: number,
  ) {}

  async read(goalId: number): Promise<AgentSession | null> {
    const stored = await this.vault.get(this.db, DOMAIN, String(goalId));
    if (!stored) return null;
    const headerEnd = stored.indexOf('\n');
    return { ...JSON.parse(stored.toString('utf8', 0, headerEnd)), archive: stored.subarray(headerEnd + 1) };
  }

  /** Null forgets it. */
  async keep(goalId: number, session: AgentSession | null, db = this.db): Promise<void> {
    const header = session && Buffer.from(`${JSON.stringify({ agent: session.agent, id: session.id })}\n`);
    const blob = session && header && (await stageBlob(db, Buffer.concat([header, session.archive])));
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
