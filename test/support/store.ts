import { pino } from 'pino';
import { onTestFinished } from 'vitest';
import { openDatabase } from '../../src/platform/database/index.js';
import { emptyDatabase } from './postgres.js';
import { tempDir } from './temp.js';

export const silentLogger = pino({ level: 'silent' });

/** With TEST_POSTGRES_URL, every test that is not about SQLite runs on a new database of that server. */
export async function testDatabaseUrl() {
  return process.env.TEST_POSTGRES_URL && emptyDatabase(process.env.TEST_POSTGRES_URL);
}

/** A migrated database that is closed when the current test ends. */
export async function testDatabase(dataDir?: string) {
  const db = await openDatabase(dataDir ? { dataDir } : { dataDir: tempDir(), url: await testDatabaseUrl() });
  onTestFinished(() => db.destroy());
  return db;
}
