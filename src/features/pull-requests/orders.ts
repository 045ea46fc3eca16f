import { createHmac, randomBytes, randomUUID, timingSafeEqual } from 'node:crypto';
import { PullwrightError } from '../../contract/index.js';
import type { Environment } from '../../platform/config/index.js';
import { type Database, inTransaction } from '../../platform/database/index.js';
import { secretsVariables, type Vault } from '../../platform/secrets/index.js';
import type { RevertOrder } from './input.js';

const VALID_MS = 2 * 60 * 60_000;
const KEY_DOMAIN = 'system-tasks';

const refusal = (problem: string) =>
  new PullwrightError('forbidden', `The order for this revert ${problem}; run \`pullwright task revert\` again.`);

/** Signs system tasks, so that a row written to the database or the queue cannot order one. */
export class Orders {
  constructor(private readonly parts: { db: Database; vault: Vault; environment: Environment }) {}

  async sign(wanted: Pick<RevertOrder, 'repositoryId' | 'branch' | 'head' | 'commit' | 'from'>): Promise<RevertOrder> {
    const order = { ...wanted, nonce: randomUUID(), expiresAt: Date.now() + VALID_MS };
    return { ...order, signature: await this.signatureOf(order) };
  }

  /** Throws unless the order is genuine and this task's. A task that began in time may finish late. */
  async spend(order: RevertOrder, by: { taskId: string; repositoryId: string; branch: string }): Promise<void> {
    const { db } = this.parts;
    const { taskId, ...place } = by;
    const given = Buffer.from(order.signature);
    const expected = Buffer.from(await this.signatureOf({ ...order, ...place }));
    if (given.length !== expected.length || !timingSafeEqual(given, expected)) {
      throw refusal('is not signed for this branch with the SYSTEM_TASK_SECRET that this worker has');
    }
    if (Date.now() < order.expiresAt) {
      await db
        .insertInto('spent_orders')
        .values({ nonce: order.nonce, task_id: taskId })
        .onConflict((conflict) => conflict.doNothing())
        .execute();
    }
    const spent = await db.selectFrom('spent_orders').selectAll().where('nonce', '=', order.nonce).executeTakeFirst();
    if (spent?.task_id !== taskId) throw refusal(spent ? 'was already used' : 'has expired');
  }

  private async signatureOf(order: Omit<RevertOrder, 'signature'>): Promise<string> {
    const { repositoryId, branch, head, commit, from, nonce, expiresAt } = order;
    return createHmac('sha256', await this.key())
      .update(JSON.stringify(['revert', repositoryId, branch, head, commit, nonce, expiresAt, ...(from ? [from] : [])]))
      .digest('hex');
  }

  /** With no secret set, the instance makes one and keeps it under its root key. */
  private async key(): Promise<string | Buffer> {
    const { db, vault, environment } = this.parts;
    const secret = environment.read(secretsVariables).SYSTEM_TASK_SECRET;
    if (secret) return secret;
    return inTransaction(db, async (trx) => {
      const kept = await vault.get(trx, KEY_DOMAIN, 'key');
      if (kept) return kept;
      const made = randomBytes(32);
      await vault.put(trx, KEY_DOMAIN, 'key', made);
      return made;
    });
  }
}
