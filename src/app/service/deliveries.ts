import { randomUUID } from 'node:crypto';
import { isTransient, messageOf } from '../../contract/index.js';
import { type IntakeParts, type IssueKey, lookAt } from '../../features/issues/index.js';
import { pollPulls } from '../../features/pull-requests/index.js';
import { Lanes } from '../../platform/async/index.js';
import { type Database, holdLease, releaseLease, type Tables } from '../../platform/database/index.js';

/** In place of a number, for a push or a check: either may concern any pull request. */
export const WHOLE_REPOSITORY = 0;

const TICK_MS = 1000;
/** How long a process that died holds a repository up. A look that outlasts it is only repeated, which is harmless. */
const LEASE_MS = 15_000;
/** About a quarter of an hour of tries. After that the poll finds whatever the delivery was about. */
const MAX_FAILURES = 10;

/** The stored requests to look at an issue. Each stays until that look has succeeded. */
export class Deliveries {
  private readonly lanes = new Lanes((err, lane) => this.parts.logger.error({ err, lane }, 'A delivery failed'));
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly parts: IntakeParts) {}

  async add(db: Database, key: IssueKey): Promise<void> {
    await db
      .insertInto('deliveries')
      .values({ ...key, revision: 0, due_at: 0, failures: 0 })
      .onConflict((conflict) =>
        conflict
          .columns(['repository_id', 'number'])
          .doUpdateSet((row) => ({ revision: row('deliveries.revision', '+', 1), due_at: 0, failures: 0 })),
      )
      .execute();
    this.wake();
  }

  start(): void {
    this.timer ??= setInterval(() => this.wake(), TICK_MS);
    this.wake();
  }

  async stop(): Promise<void> {
    clearInterval(this.timer);
    this.timer = undefined;
    await this.lanes.idle();
  }

  private due() {
    return this.parts.db.selectFrom('deliveries').where('due_at', '<=', Date.now());
  }

  private wake(): void {
    if (!this.timer) return;
    void this.lanes.run('dispatch', async () => {
      for (const { repository_id } of await this.due().select('repository_id').distinct().execute()) {
        void this.lanes.run(repository_id, () => this.drain(repository_id));
      }
    });
  }

  /** One process at a time, or each would spend the forge's rate limit on the same look. */
  private async drain(repositoryId: string): Promise<void> {
    const { db } = this.parts;
    const [lease, holder] = [`deliveries:${repositoryId}`, randomUUID()];
    try {
      while (this.timer && (await holdLease(db, lease, holder, LEASE_MS))) {
        const ofRepository = this.due().where('repository_id', '=', repositoryId);
        const delivery = await ofRepository.selectAll().orderBy('revision').orderBy('number').executeTakeFirst();
        if (!delivery) return;
        await this.handle(delivery);
      }
    } finally {
      await releaseLease(db, lease, holder);
    }
  }

  /** Matching on the revision keeps a delivery that arrived during the look. */
  private async handle({ repository_id, number, revision, failures }: Tables['deliveries']): Promise<void> {
    const { db, repos, logger } = this.parts;
    const handled = { repository_id, number, revision };
    try {
      const repository = await repos.get(repository_id);
      await (number === WHOLE_REPOSITORY ? pollPulls(this.parts, repository) : lookAt(this.parts, repository, number));
    } catch (error) {
      logger.warn({ repositoryId: repository_id, number, failures }, `A delivery failed: ${messageOf(error)}`);
      if (failures + 1 < MAX_FAILURES) {
        const waitMs = Math.max(TICK_MS * 2 ** failures, (isTransient(error) && error.retryAfterMs) || 0);
        await db
          .updateTable('deliveries')
          .set({ failures: failures + 1, due_at: Date.now() + Math.ceil(waitMs) })
          .where((where) => where.and(handled))
          .execute();
        return;
      }
    }
    await db
      .deleteFrom('deliveries')
      .where((where) => where.and(handled))
      .execute();
  }
}
