import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { DATABASE_FILE, inspectSqlite, sizeOf } from './damage.js';
import { type Database, dialectOf } from './database.js';
import { holdLease } from './leases.js';

/** Anyone may ask for the health, and must not cause a write each time. */
const RESULT_LIFETIME_MS = 1000;
const WRITE_TIMEOUT_MS = 5000;
/** Reading every page holds the process up. Damage to a larger file shows at the start, or when a query meets it. */
const MAX_SCANNED_BYTES = 32 * 2 ** 20;

/** Whether the database is whole and takes writes. */
export class DatabaseHealth {
  private damage: Error | undefined;
  private latest: { expiresAt: number; result: Promise<void> } | undefined;

  constructor(private readonly dataDir: string) {}

  /** Damage does not heal, so it is remembered until the next start. */
  readonly onDamage = (error: Error): void => {
    this.damage = error;
  };

  /** Rejects with the reason. */
  check(db: Database): Promise<void> {
    if (!this.latest || this.latest.expiresAt <= performance.now()) {
      this.latest = { expiresAt: performance.now() + RESULT_LIFETIME_MS, result: this.probe(db) };
    }
    return this.latest.result;
  }

  private async probe(db: Database): Promise<void> {
    if (this.damage) throw this.damage;
    if (dialectOf(db) === 'sqlite') {
      // On a new connection: the service's own has the pages in memory, and keeps a deleted file open.
      const everyPage = sizeOf(join(this.dataDir, DATABASE_FILE)) <= MAX_SCANNED_BYTES;
      inspectSqlite(this.dataDir, { mayBeEmpty: false, everyPage });
    }
    const timeout = sleep(WRITE_TIMEOUT_MS, 'timeout', { ref: false });
    if ((await Promise.race([holdLease(db, 'health', 'health', 0), timeout])) === 'timeout') {
      throw new Error(`A write took more than ${WRITE_TIMEOUT_MS} ms.`);
    }
  }
}
