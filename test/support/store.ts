import { pino } from 'pino';
import { onTestFinished } from 'vitest';
import { openDatabase } from '../../src/store/index.js';
import { tempDir } from './temp.js';

export const silentLogger = pino({ level: 'silent' });

/** A migrated database that is closed when the current test ends. */
export async function testDatabase(dataDir = tempDir()) {
  const db = await openDatabase({ dataDir });
  onTestFinished(() => db.destroy());
  return db;
}
