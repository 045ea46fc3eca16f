import { randomBytes } from 'node:crypto';
import { existsSync, readFileSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Environment } from '../../../src/platform/config/index.js';
import { openVault } from '../../../src/platform/secrets/index.js';
import { testDatabase } from '../../support/store.js';
import { tempDir } from '../../support/temp.js';

async function instance() {
  const dataDir = tempDir();
  const db = await testDatabase(dataDir);
  const start = (values = {}, moveRoot = true) =>
    openVault({ db, moveRoot, environment: new Environment({ HOME: dataDir, PROPR_DATA_DIR: dataDir, ...values }) });
  const read = async (vault, key = 'key') => (await vault.get(db, 'agent', key))?.toString();
  return { db, dataDir, start, read, keyFile: join(dataDir, 'root.key') };
}

test('stores, replaces, lists and deletes values by domain', async () => {
  const { db, start, read } = await instance();
  const vault = await start();
  for (const key of ['a_😀/1', 'a_😀/2', 'A_😀/3', 'ab😀/4']) await vault.put(db, 'agent', key, key);
  await vault.put(db, 'repo', 'a_😀/1', 'other domain');
  await vault.put(db, 'agent', 'a_😀/2', '');
  expect([...(await vault.list(db, 'agent', 'a_😀'))].map(String)).toEqual(['a_😀/1,a_😀/1', 'a_😀/2,']);
  await vault.delete(db, 'agent', 'a_😀/1');
  expect(await read(vault, 'a_😀/1')).toBeUndefined();
  expect((await vault.list(db, 'agent')).size).toBe(3);
  expect((await vault.list(db, 'repo')).size).toBe(1);
});

test("a write belongs to its caller's transaction", async () => {
  const { db, start, read } = await instance();
  const vault = await start();
  const failing = db.transaction().execute(async (trx) => {
    await vault.put(trx, 'agent', 'key', 'value');
    throw new Error('undone');
  });
  await expect(failing).rejects.toThrow('undone');
  expect(await read(vault)).toBeUndefined();
});

test('starts at the same time agree on one private key, and the database holds no plain value', async () => {
  const { db, dataDir, start, read, keyFile } = await instance();
  const [first, second] = await Promise.all([start(), start()]);
  await first.put(db, 'agent', 'key', 'sentinel-value');
  expect(await read(second)).toBe('sentinel-value');
  expect(statSync(keyFile).mode & 0o777).toBe(0o600);
  const stored = ['pullwright.db', 'pullwright.db-wal'].map((name) => readFileSync(join(dataDir, name), 'latin1'));
  for (const secret of ['sentinel', readFileSync(keyFile, 'utf8').trim()]) {
    expect(stored.join('').includes(secret)).toBe(false);
  }
});

test('each higher-ranked key re-encrypts, after which the former is not needed', async () => {
  const { db, start, read, keyFile } = await instance();
  const bundle = randomBytes(2_000_000);
  await (await start()).put(db, 'work', 'bundle', bundle);
  await (await start()).put(db, 'agent', 'key', 'value');
  await start({ SESSION_SECRET: 'session' });
  renameSync(keyFile, `${keyFile}.old`);
  await start({ SESSION_SECRET: 'session', SYSTEM_TASK_SECRET: 'task' });
  await start({ SYSTEM_TASK_SECRET: 'task', PROPR_CREDENTIAL_ENCRYPTION_KEY: 'own' });
  const vault = await start({ PROPR_CREDENTIAL_ENCRYPTION_KEY: 'own', SESSION_SECRET: 'unrelated' });
  expect(await read(vault)).toBe('value');
  expect((await vault.get(db, 'work', 'bundle')).equals(bundle)).toBe(true);
  expect(existsSync(keyFile)).toBe(false);
});

test("a key that a command's shell happens to have does not become the root", async () => {
  const { db, start, read } = await instance();
  const service = await start();
  const command = await start({ SESSION_SECRET: 'of another program' }, false);
  await command.put(db, 'agent', 'key', 'value');
  expect([await read(service), await read(await start())]).toEqual(['value', 'value']);
});

test('a key is replaced by giving the old one a lower rank', async () => {
  const { db, start, read } = await instance();
  await (await start({ PROPR_CREDENTIAL_ENCRYPTION_KEY: 'old' })).put(db, 'agent', 'key', 'value');
  await start({ PROPR_CREDENTIAL_ENCRYPTION_KEY: 'new', SYSTEM_TASK_SECRET: 'old' });
  expect(await read(await start({ PROPR_CREDENTIAL_ENCRYPTION_KEY: 'new' }))).toBe('value');
});

test.each([
  [{}, 'SYSTEM_TASK_SECRET, which is not set; set it'],
  [{ PROPR_CREDENTIAL_ENCRYPTION_KEY: 'higher' }, 'SYSTEM_TASK_SECRET, which is not set; set it'],
  [{ SYSTEM_TASK_SECRET: 'other' }, 'SYSTEM_TASK_SECRET, which has changed; set it'],
])('%j in place of the root stops start-up and loses nothing', async (values, message) => {
  const { db, start, read, keyFile } = await instance();
  await (await start({ SYSTEM_TASK_SECRET: 'task' })).put(db, 'agent', 'key', 'value');
  await expect(start(values)).rejects.toMatchObject({
    code: 'invalid_config',
    message: expect.stringContaining(message),
  });
  expect(existsSync(keyFile)).toBe(false);
  expect(await read(await start({ SYSTEM_TASK_SECRET: 'task' }))).toBe('value');
});

test('a lost key file is not made anew, and one restored through an editor works', async () => {
  const { db, start, read, keyFile } = await instance();
  await (await start()).put(db, 'agent', 'key', 'value');
  renameSync(keyFile, `${keyFile}.old`);
  await expect(start()).rejects.toThrow(`${keyFile}, which is missing; restore`);
  writeFileSync(keyFile, `\uFEFF${readFileSync(`${keyFile}.old`, 'utf8').trim()}\r\n`);
  expect(await read(await start())).toBe('value');
});

test('a process still under the former root neither writes nor reads', async () => {
  const { db, start, read } = await instance();
  const stale = await start();
  await stale.put(db, 'agent', 'key', 'value');
  const current = await start({ SESSION_SECRET: 'session' });
  await expect(stale.put(db, 'agent', 'key', 'late')).rejects.toThrow('restart it with the same SESSION_SECRET');
  await expect(read(stale)).rejects.toThrow('restart it');
  expect(await read(current)).toBe('value');
});

test('a value moved to another row does not open, nor hold back a change of root', async () => {
  const { db, start, read } = await instance();
  const vault = await start();
  await vault.put(db, 'agent', 'key', 'value');
  await vault.put(db, 'agent', 'mine', 'value');
  await db.updateTable('vault').set({ key: 'a-copy' }).where('key', '=', 'mine').execute();
  await expect(read(vault, 'a-copy')).rejects.toMatchObject({ code: 'decryption_failed' });
  expect(await read(await start({ SESSION_SECRET: 'session' }))).toBe('value');
});
