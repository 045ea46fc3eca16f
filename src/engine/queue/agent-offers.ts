import { type Readiness, readinessLevels } from '../../domain/agent-accounts/index.js';
import { type Database, withoutWriteLock } from '../../platform/database/index.js';

export const OFFER_INTERVAL_MS = 5000;
/** A machine that is restarted or briefly down keeps its tasks. */
const OFFER_LIFE_MS = 60 * 60_000;

/** By alias, the best that any machine has. An expired offer counts, so that tasks queue while every worker is down. */
export async function bestOffers(db: Database): Promise<Map<string, Readiness>> {
  const offers = await db.selectFrom('agent_offers').select(['agent', 'readiness']).execute();
  const best = new Map<string, Readiness>();
  for (const level of readinessLevels) {
    for (const { agent, readiness } of offers) if (readiness === level) best.set(agent, level);
  }
  return best;
}

/** Which machine holds which agent's CLI, login or key. A task goes to one with the best that any has. */
export class AgentOffers {
  private published = { readiness: '', at: 0 };

  constructor(
    private readonly db: Database,
    private readonly machineId: string,
    private readonly readiness: () => Promise<Map<string, Readiness>>,
  ) {}

  async publish(): Promise<void> {
    const offers = [...(await this.readiness())].filter(([, level]) => level !== 'no_cli');
    const now = { readiness: JSON.stringify(offers), at: Date.now() };
    if (now.readiness === this.published.readiness && now.at < this.published.at + OFFER_LIFE_MS / 10) return;
    await withoutWriteLock(this.db, async (trx) => {
      await trx
        .deleteFrom('agent_offers')
        .where((row) => row.or([row('machine_id', '=', this.machineId), row('expires_at', '<=', now.at)]))
        .execute();
      for (const [agent, readiness] of offers) {
        await trx
          .insertInto('agent_offers')
          .values({ machine_id: this.machineId, agent, readiness, expires_at: now.at + OFFER_LIFE_MS })
          .onConflict((conflict) => conflict.doNothing())
          .execute();
      }
    });
    this.published = now;
  }

  /** Whether this machine should take a task for the agent. With no offer at all it does, and the task says what is missing. */
  async suits(alias: string, queuedAt: number): Promise<boolean> {
    const own = (await this.readiness()).get(alias);
    if (own === undefined || own === 'login') return true;
    // The machine that has it may not have said so yet.
    if ((own === 'no_cli' || own === 'nothing') && Date.now() < queuedAt + 2 * OFFER_INTERVAL_MS) return false;
    const better = await this.db
      .selectFrom('agent_offers')
      .select('agent')
      .where('agent', '=', alias)
      .where('machine_id', '!=', this.machineId)
      .where('readiness', 'in', readinessLevels.slice(readinessLevels.indexOf(own) + 1))
      .where('expires_at', '>', Date.now())
      .executeTakeFirst();
    return !better;
  }
}
