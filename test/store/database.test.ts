import { statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { holdLease, openDatabase, releaseLease } from '../../src/store/index.js';
import { testDatabase } from '../support/store.js';
import { tempDir } from '../support/temp.js';

test('the database is private, and one from a newer release is refused', async () => {
  const dataDir = tempDir();
  const db = await testDatabase(dataDir);
  expect(statSync(join(dataDir, 'pullwright.db')).mode & 0o077).toBe(0);
  await db.insertInto('migrations').values({ name: 'from-the-future' }).execute();
  await expect(openDatabase({ dataDir })).rejects.toThrow(/newer Pullwright.*from-the-future/);
});

test('a named lease has one holder until it is released or expires', async () => {
  const db = await testDatabase();
  const hold = (holder: string, ms = 600_000) => holdLease(db, 'poll', holder, ms);
  expect([await hold('a'), await hold('b'), await hold('a', 0), await hold('b')]).toEqual([true, false, true, true]);
  await releaseLease(db, 'poll', 'a');
  expect(await hold('a')).toBe(false);
  await releaseLease(db, 'poll', 'b');
  expect(await hold('a')).toBe(true);
});
