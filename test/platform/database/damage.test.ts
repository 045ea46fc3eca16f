import { cpSync, readFileSync, rmSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { join } from 'node:path';
import { sql } from 'kysely';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { restore } from '../../../src/app/service/index.js';
import { openInstance } from '../../../src/app/service/instance.js';
import { exportToFile, resetFully } from '../../../src/features/backup/index.js';
import { Environment } from '../../../src/platform/config/index.js';
import { loadSqlite } from '../../../src/platform/database/sqlite-binding.js';
import { startApi, type TestApi } from '../../support/api.js';
import { tempDir } from '../../support/temp.js';

const PAGE = 4096;
let original: TestApi;
beforeAll(async () => {
  original = await startApi();
  await original.owner.updateSetting({ key: 'daily_max_cost_usd', value: 7 });
  await sql`pragma wal_checkpoint(truncate)`.execute(original.instance.db);
});
afterAll(() => original.stop());

function stoppedInstance() {
  const dataDir = join(tempDir(), 'data');
  cpSync(original.instance.dataDir, dataDir, { recursive: true, filter: (path) => !/-(wal|shm)$/.test(path) });
  const environment = new Environment({ HOME: dataDir, PROPR_DATA_DIR: dataDir, LOG_LEVEL: 'silent' });
  return { environment, path: join(dataDir, 'pullwright.db') };
}

async function overwritePages(path: string) {
  const file = await open(path, 'r+');
  await file.write(Buffer.alloc(8 * PAGE, 0xa5), 0, 8 * PAGE, statSync(path).size - 40 * PAGE);
  await file.close();
}

const damages = {
  'cut short': (path: string) => truncateSync(path, statSync(path).size / 2),
  'cut inside its header': (path: string) => truncateSync(path, 50),
  'with bad pages': overwritePages,
  'replaced by text': (path: string) => writeFileSync(path, 'not a database\n'.repeat(500)),
  emptied: (path: string) => truncateSync(path, 0),
  'without tables': (path: string) => {
    rmSync(path);
    new (loadSqlite())(path).exec('vacuum').close();
  },
};
const refusal = { code: 'database_damaged', message: expect.stringMatching(/is damaged.*pullwright restore/) };

test.each(Object.entries(damages))('a database %s is refused, and stays as it is', async (_, damage) => {
  const { environment, path } = stoppedInstance();
  await damage(path);
  const before = readFileSync(path);
  await expect(openInstance(environment)).rejects.toMatchObject(refusal);
  await expect(exportToFile(environment, join(tempDir(), 'export'))).rejects.toMatchObject(refusal);
  expect(readFileSync(path).equals(before)).toBe(true);
});

test('the log of an emptied database is kept', async () => {
  const { environment, path } = stoppedInstance();
  truncateSync(path, 0);
  writeFileSync(`${path}-wal`, 'the last writes');
  await expect(openInstance(environment)).rejects.toMatchObject(refusal);
  expect(readFileSync(`${path}-wal`, 'utf8')).toBe('the last writes');
});

test('both remedies work: a restore, and a full reset', async () => {
  const { environment, path } = stoppedInstance();
  const dailyCap = async () => {
    const instance = await openInstance(environment);
    return (await instance.settings.read().finally(instance.close)).daily_max_cost_usd;
  };
  const backup = join(tempDir(), 'export');
  await exportToFile(environment, backup);
  rmSync(path);
  await expect(openInstance(environment)).rejects.toMatchObject(refusal);
  await restore(environment, backup);
  expect(await dailyCap()).toBe(7);

  truncateSync(path, 3 * PAGE);
  await resetFully(environment);
  expect(await dailyCap()).toBe(100);
});

test.each([
  ['has bad pages', 'database_damaged', overwritePages],
  ['is deleted', 'database_damaged', (path: string) => rmSync(path)],
  [
    'takes no write',
    'database_unavailable',
    (_: string, api: TestApi) => sql`pragma query_only = 1`.execute(api.instance.db),
  ],
])('/health fails when the database of a running service %s', async (_, code, harm) => {
  const api = await startApi({ LOG_LEVEL: 'silent' });
  onTestFinished(() => api.stop());
  await sql`pragma wal_checkpoint(truncate)`.execute(api.instance.db);
  await harm(join(api.instance.dataDir, 'pullwright.db'), api);
  const response = await fetch(`${api.url}/health`);
  const body = await response.text();
  expect([response.status, JSON.parse(body).code]).toEqual([503, code]);
  expect(body).not.toContain(api.dir);
});
