import { type GoalRound, PullwrightError } from '../../contract/index.js';
import { type Database, inTransaction } from '../../platform/database/index.js';

const MAX_PENDING_MESSAGES = 20;

/** What people tell a goal's agent, and what it reports after each round. */
export class Conversation {
  constructor(private readonly db: Database) {}

  add(goalId: number, message: { text: string; author?: string; interrupt: boolean }): Promise<void> {
    return inTransaction(this.db, async (trx) => {
      const pending = trx
        .selectFrom('goal_messages')
        .select('id')
        .where('goal_id', '=', goalId)
        .where('round', 'is', null);
      if ((await pending.execute()).length >= MAX_PENDING_MESSAGES) {
        const problem = `${MAX_PENDING_MESSAGES} messages are already waiting for goal ${goalId}`;
        throw new PullwrightError('conflict', `${problem}; send more after its next round.`);
      }
      const { text, author, interrupt } = message;
      await trx
        .insertInto('goal_messages')
        .values({ goal_id: goalId, at: Date.now(), author, text, interrupts: interrupt ? 1 : 0 })
        .execute();
    });
  }

  async markShown(goalId: number, messageId: number): Promise<void> {
    await this.db.updateTable('goals').set({ shown_through: messageId }).where('id', '=', goalId).execute();
  }

  /** The messages that no prompt has held yet. */
  async unseen(goalId: number): Promise<{ interrupts: boolean }[]> {
    const rows = await this.db
      .selectFrom('goal_messages')
      .select('interrupts')
      .where('goal_id', '=', goalId)
      .where('id', '>', shownThrough(this.db, goalId))
      .execute();
    return rows.map((row) => ({ interrupts: row.interrupts === 1 }));
  }

  async recordRound(trx: Database, goalId: number, round: Omit<GoalRound, 'at'>): Promise<void> {
    const { number, taskId, note, commit, proof, saidDone } = round;
    const report = { note, commit_id: commit, proof, said_done: saidDone ? 1 : 0 };
    await trx
      .insertInto('goal_rounds')
      .values({ goal_id: goalId, number, at: Date.now(), task_id: taskId, ...report })
      .execute();
    await trx
      .updateTable('goal_messages')
      .set({ round: number })
      .where('goal_id', '=', goalId)
      .where('round', 'is', null)
      .where('id', '<=', shownThrough(trx, goalId))
      .execute();
  }
}

const shownThrough = (db: Database, goalId: number) =>
  db.selectFrom('goals').select('shown_through').where('id', '=', goalId);
