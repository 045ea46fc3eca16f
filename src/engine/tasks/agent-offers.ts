import { type Readiness, readinessLevels } from '../../domain/agent-accounts/index.js';
import type { Database } from '../../platform/database/index.js';

export const OFFER_INTERVAL_MS = 5000;
/** A machine that is restarted or briefly down keeps its tasks. */
const OFFER_LIFE_MS = 60 * 60_000;
const PREFIX = 'offer:';

/** By alias, the best that any machine has. An expired offer counts, so that tasks queue while every worker is down. */
export async function bestOffers(db: Database): Promise<Map<string, Readiness>> {
  const offers = await db.selectFrom('leases').select('holder').where('name', 'like', `${PREFIX}%`).execute();
  const best = new Map<string, Readiness>();
  for (const level of readinessLevels) {
    for (const { holder } of offers)
      if (holder.startsWith(`${level} `)) best.set(holder.slice(level.length + 1), level);
  }
  return best;
}

/** Which machine holds which agent's CLI, login or key, kept as leases. A task goes to one with the best that any has. */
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
    const own = `${PREFIX}${this.machineId}:`;
    await this.db.transaction().execute(async (trx) => {
      await trx
        .deleteFrom('leases')
        .where('name', 'like', `${PREFIX}%`)
        .where((row) => row.or([row('name', 'like', `${own}%`), row('expires_at', '<=', now.at)]))
        .execute();
      for (const [alias, level] of offers) {
        const offer = { name: own + alias, holder: `${level} ${alias}`, expires_at: now.at + OFFER_LIFE_MS };
        await trx.insertInto('leases').values(offer).execute();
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
    const better = readinessLevels.slice(readinessLevels.indexOf(own) + 1);
    const offer = await this.db
      .selectFrom('leases')
      .select('name')
      .where('name', 'like', `${PREFIX}%`)
      .where('name', 'not like', `${PREFIX}${this.machineId}:%`)
      .where(
        'holder',
        'in',
        better.map((level) => `${level} ${alias}`),
      )
      .where('expires_at', '>', Date.now())
      .executeTakeFirst();
    return !offer;
  }
}
