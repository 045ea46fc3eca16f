import { type InboxItem, PullwrightError } from '../../contract/index.js';
import { type Environment, type Logger, publicUrlOf } from '../../platform/config/index.js';
import { type Database, endOfFeed, inTransaction, readFeed } from '../../platform/database/index.js';
import { createHttpClient, type HttpClient } from '../../platform/http/index.js';
import type { Vault } from '../../platform/secrets/index.js';
import { toInboxItem } from './inbox.js';
import { post, type WebhookFormat } from './webhook-post.js';

const NAME = 'inbox-webhook';
/** With pauses that double from a second up to an hour, about four hours. */
const MAX_ATTEMPTS = 16;
const SEVERITIES = ['info', 'warning', 'error'];

interface WebhookParts {
  db: Database;
  vault: Vault;
  environment: Environment;
  logger: Logger;
  /** Has `sendNext` called soon, by one process. */
  requestSending(trx: Database): Promise<void>;
}

/** Sends each new inbox item to one address, in order. */
export class InboxWebhook {
  private readonly http: HttpClient;

  constructor(private readonly parts: WebhookParts) {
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
      const fresh = { format, min_severity: minSeverity, last_error: null };
      await trx
        .insertInto('inbox_webhook')
        .values({ ...fresh, id: NAME, sent_up_to: await endOfFeed(trx, 'inbox') })
        .onConflict((conflict) => conflict.column('id').doUpdateSet(fresh))
        .execute();
      await this.parts.vault.put(trx, NAME, 'url', url);
      await this.parts.requestSending(trx);
    });
  }

  remove() {
    return inTransaction(this.parts.db, async (trx) => {
      await trx.deleteFrom('inbox_webhook').execute();
      await this.parts.vault.delete(trx, NAME, 'url');
    });
  }

  /** False when nothing is left. Throws when the item, which has failed this often before, should be tried again. */
  async sendNext(failures: number): Promise<boolean> {
    const { db, environment, logger } = this.parts;
    const [row, url] = [await this.row(), await this.url()];
    const [next] = row ? await readFeed(db, 'inbox', row.sent_up_to, 1) : [];
    if (!row || !url || !next) return false;
    const item = toInboxItem(next);
    const wanted = SEVERITIES.indexOf(item.severity) >= SEVERITIES.indexOf(row.min_severity);
    const failure = wanted ? await post(this.http, url, row.format, item, publicUrlOf(environment)) : null;
    const retries = failure?.isTransient && failures + 1 < MAX_ATTEMPTS;
    await db
      .updateTable('inbox_webhook')
      .set({ sent_up_to: retries ? row.sent_up_to : item.id, ...(wanted && { last_error: failure?.reason ?? null }) })
      .where('sent_up_to', '=', row.sent_up_to)
      .execute();
    if (retries)
      throw new PullwrightError('webhook_unavailable', failure.reason, { retryAfterMs: failure.retryAfterMs });
    if (failure) logger.warn({ item: item.id, reason: failure.reason }, 'The inbox webhook gave an item up');
    return true;
  }

  private row() {
    return this.parts.db.selectFrom('inbox_webhook').selectAll().executeTakeFirst();
  }

  private async url() {
    return (await this.parts.vault.get(this.parts.db, NAME, 'url'))?.toString();
  }
}
