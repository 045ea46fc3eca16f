import { randomUUID } from 'node:crypto';
import type { InboxItem } from '../../contract/index.js';
import { type Periodic, periodically } from '../../platform/async/index.js';
import { type Environment, type Logger, publicUrlOf } from '../../platform/config/index.js';
import {
  type Database,
  endOfFeed,
  holdLease,
  inTransaction,
  readFeed,
  releaseLease,
} from '../../platform/database/index.js';
import { createHttpClient, type HttpClient } from '../../platform/http/index.js';
import type { Vault } from '../../platform/secrets/index.js';
import { toInboxItem } from './inbox.js';
import { post, type WebhookFormat } from './webhook-post.js';

const NAME = 'inbox-webhook';
const CHECK_EVERY_MS = 1000;
/** Longer than one delivery may take. */
const LEASE_MS = 30_000;
/** With pauses that double from a second, about nine hours. */
const MOST_ATTEMPTS = 16;
const SEVERITIES = ['info', 'warning', 'error'];

/** Sends each new inbox item to one address, in order, from whichever process holds the lease. */
export class InboxWebhook {
  private readonly holder = randomUUID();
  private readonly http: HttpClient;
  private sending: Periodic | undefined;
  private stopped = false;

  constructor(private readonly parts: { db: Database; vault: Vault; environment: Environment; logger: Logger }) {
    this.http = createHttpClient(parts.environment);
  }

  async describe() {
    const [row, url] = [await this.row(), await this.url()];
    return {
      host: url ? new URL(url).host : null,
      format: row?.format ?? 'json',
      minSeverity: row?.min_severity ?? 'info',
      lastError: row?.last_error ?? null,
    };
  }

  /** Items that an earlier address had not yet taken go to this one. */
  set({ url, format, minSeverity }: { url: string; format: WebhookFormat; minSeverity: InboxItem['severity'] }) {
    return inTransaction(this.parts.db, async (trx) => {
      const fresh = { format, min_severity: minSeverity, failures: 0, retry_at: 0, last_error: null };
      await trx
        .insertInto('inbox_webhook')
        .values({ ...fresh, id: NAME, sent_up_to: await endOfFeed(trx, 'inbox') })
        .onConflict((conflict) => conflict.column('id').doUpdateSet(fresh))
        .execute();
      await this.parts.vault.put(trx, NAME, 'url', url);
    });
  }

  remove() {
    return inTransaction(this.parts.db, async (trx) => {
      await trx.deleteFrom('inbox_webhook').execute();
      await this.parts.vault.delete(trx, NAME, 'url');
    });
  }

  start(): void {
    this.sending = periodically('Sending the inbox', CHECK_EVERY_MS, this.parts.logger, () => this.sendDue());
  }

  async stop(): Promise<void> {
    this.stopped = true;
    await this.sending?.stop();
  }

  async sendDue(): Promise<void> {
    const { db } = this.parts;
    if (!(await this.due())) return;
    try {
      while (!this.stopped && (await holdLease(db, NAME, this.holder, LEASE_MS)) && (await this.sendNext()));
    } finally {
      await releaseLease(db, NAME, this.holder);
    }
  }

  private async due() {
    const row = await this.row();
    const [item] = row && row.retry_at <= Date.now() ? await readFeed(this.parts.db, 'inbox', row.sent_up_to, 1) : [];
    return row && item && { row, item: toInboxItem(item) };
  }

  /** False when nothing is due. */
  private async sendNext(): Promise<boolean> {
    const { db, environment, logger } = this.parts;
    const [due, url] = [await this.due(), await this.url()];
    if (!due || !url) return false;
    const { row, item } = due;
    const wanted = SEVERITIES.indexOf(item.severity) >= SEVERITIES.indexOf(row.min_severity);
    const failure = wanted ? await post(this.http, url, row.format, item, publicUrlOf(environment)) : null;
    if (failure) logger.warn({ item: item.id, reason: failure.reason }, 'The inbox webhook failed');
    const pauseMs = Math.max(1000 * 2 ** row.failures, failure?.retryAfterMs ?? 0);
    const progress =
      failure?.passing && row.failures + 1 < MOST_ATTEMPTS
        ? { failures: row.failures + 1, retry_at: Date.now() + pauseMs }
        : { failures: 0, sent_up_to: item.id };
    await db
      .updateTable('inbox_webhook')
      .set({ ...progress, ...(wanted && { last_error: failure?.reason ?? null }) })
      .where('sent_up_to', '=', row.sent_up_to)
      .execute();
    return true;
  }

  private row() {
    return this.parts.db.selectFrom('inbox_webhook').selectAll().executeTakeFirst();
  }

  private async url() {
    return (await this.parts.vault.get(this.parts.db, NAME, 'url'))?.toString();
  }
}
