import { statSync } from 'node:fs';
import { join } from 'node:path';
import { sql } from 'kysely';
import pg from 'pg';
import { afterAll, describe, expect, onTestFinished, test } from 'vitest';
import { pauseAccount } from '../../../src/engine/tasks/index.js';
import { Environment } from '../../../src/platform/config/index.js';
import {
  type Database,
  holdLease,
  openDatabase,
  releaseLease,
  storeVariables,
} from '../../../src/platform/database/index.js';
import { openVault } from '../../../src/platform/secrets/index.js';
import { freePort } from '../../support/ports.js';
import { emptyDatabase, needsPostgres, startPostgres } from '../../support/postgres.js';
import { tempDir } from '../../support/temp.js';

let started: ReturnType<typeof startPostgres> | undefined;
afterAll(async () => (await started)?.stop());

function postgres(context) {
  needsPostgres(context);
  started ??= startPostgres();
  return started;
}

const places = {
  SQLite: async () => ({ dataDir: tempDir() }),
  PostgreSQL: async (context) => ({ dataDir: tempDir(), url: await emptyDatabase((await postgres(context)).url) }),
};

async function open(place) {
  const db = await openDatabase(place);
  onTestFinished(() => db.destroy());
  return db;
}

const addLease = (db: Database, name: string, holder = '', expires_at = 0) =>
  db.insertInto('leases').values({ name, holder, expires_at }).execute();
const leases = (db: Database) => db.selectFrom('leases').selectAll().orderBy('name').execute();

describe.each(Object.entries(places))('%s', (_name, newPlace) => {
  test('processes that start together share one schema, and one from a newer release is refused', async (context) => {
    const place = await newPlace(context);
    // Two SQLite connections in one thread would wait for each other.
    const [db, other] = place.url
      ? await Promise.all([open(place), open(place)])
      : [await open(place), await open(place)];
    await addLease(db, 'shared');
    expect(await leases(other)).toHaveLength(1);
    await db.insertInto('migrations').values({ name: 'from-the-future' }).execute();
    await expect(openDatabase(place)).rejects.toThrow(/newer Pullwright.*from-the-future/);
  });

  test('a named lease has one holder until it is released or expires', async (context) => {
    const db = await open(await newPlace(context));
    const hold = (holder: string, ms = 600_000) => holdLease(db, 'poll', holder, ms);
    expect([await hold('a'), await hold('b'), await hold('a', 0), await hold('b')]).toEqual([true, false, true, true]);
    await releaseLease(db, 'poll', 'a');
    expect(await hold('a')).toBe(false);
    await releaseLease(db, 'poll', 'b');
    const winners = await Promise.all(['c', 'd', 'e', 'f'].map((holder) => hold(holder)));
    expect(winners.filter(Boolean)).toHaveLength(1);
  });

  test('no write comes between the read and the write of a transaction, and a failed one leaves nothing', async (context) => {
    const db = await open(await newPlace(context));
    const counter = db.updateTable('account_pauses');
    const read = async (from) =>
      (await from.selectFrom('account_pauses').select('until').executeTakeFirstOrThrow()).until;
    await pauseAccount(db, 'counter', 0);
    const inTransaction = () =>
      db.transaction().execute(async (trx) => {
        await trx
          .updateTable('account_pauses')
          .set({ until: (await read(trx)) + 1 })
          .execute();
      });
    const alone = () => counter.set((row) => ({ until: row('until', '+', 1) })).execute();
    await Promise.all(Array.from({ length: 60 }, (_, index) => (index % 2 ? alone() : inTransaction())));
    const twice = db.transaction().execute(async (trx) => {
      await addLease(trx, 'twice');
      await addLease(trx, 'twice');
    });
    await expect(twice).rejects.toThrow(/unique/i);
    expect([await read(db), await leases(db)]).toEqual([60, []]);
  });

  test('times, counts and sums are numbers, bytes stay bytes, and any text can be stored', async (context) => {
    const place = await newPlace(context);
    const db = await open(place);
    await addLease(db, "it's 🙂", 'a\0b', 4_102_444_800_000);
    const totals = sql`select count(*) as count, sum(expires_at) as sum from leases`;
    expect((await totals.execute(db)).rows).toEqual([{ count: 1, sum: 4_102_444_800_000 }]);
    expect(await leases(db)).toMatchObject([{ name: "it's 🙂", holder: expect.stringMatching(/^a.b$/) }]);
    const vault = await openVault({ db, environment: new Environment({ PROPR_DATA_DIR: place.dataDir }) });
    const bytes = Buffer.from([0, 255, 92, 39]);
    await vault.put(db, 'test', 'key', bytes);
    expect(await vault.get(db, 'test', 'key')).toEqual(bytes);
  });

  test('a read-only transaction sees one moment, and holds no writer up', async (context) => {
    const place = await newPlace(context);
    const [reader, writer] = [await open(place), await open(place)];
    const seen = await reader
      .transaction()
      .setAccessMode('read only')
      .execute(async (trx) => {
        await leases(trx);
        await addLease(writer, 'later');
        return leases(trx);
      });
    expect(seen).toEqual([]);
    expect(await leases(reader)).toHaveLength(1);
  });
});

test('the SQLite file is private', async () => {
  const place = await places.SQLite();
  await open(place);
  expect(statSync(join(place.dataDir, 'pullwright.db')).mode & 0o077).toBe(0);
});

test("SQLite's kept statements follow a change of the schema", async () => {
  const db = await open(await places.SQLite());
  await addLease(db, 'one');
  await leases(db);
  await sql`drop table leases`.execute(db);
  await sql`create table leases as select 1 as other, 'two' as name`.execute(db);
  expect(await leases(db)).toEqual([{ other: 1, name: 'two' }]);
});

test('a restart of PostgreSQL fails the open transaction as passing, and later calls go on', async (context) => {
  const db = await open(await places.PostgreSQL(context));
  const interrupted = db.transaction().execute(async (trx) => {
    await addLease(trx, 'lost');
    await (await postgres(context)).restart();
    await addLease(trx, 'too late');
  });
  await expect(interrupted).rejects.toMatchObject({ code: 'database_unavailable' });
  expect(await leases(db)).toEqual([]);
});

test("another program's database is left alone, and an absent server is named", async (context) => {
  const place = await places.PostgreSQL(context);
  const client = new pg.Client(place.url);
  await client.connect();
  onTestFinished(() => client.end());
  await client.query('create table orders (id integer)');
  await expect(openDatabase(place)).rejects.toThrow(/another program, such as "orders"/);
  expect((await client.query("select 1 from pg_tables where schemaname = 'public'")).rowCount).toBe(1);

  const absent = { ...place, url: `postgres://me:hunter2hunter2@127.0.0.1:${await freePort()}/db` };
  await expect(openDatabase(absent)).rejects.toThrow(
    /^PostgreSQL cannot be used \(connect ECONNREFUSED [\d.:]+\); check/,
  );
});

test.each([
  ['postgres://app:postgres@db:5432/app', ['app:postgres@db']],
  ['postgres://localhost:5432/app', []],
])('of %s only the credentials are a secret', (DATABASE_URL, secrets) => {
  expect(new Environment({ PROPR_DATA_DIR: tempDir(), DATABASE_URL }).secrets(storeVariables)).toEqual(secrets);
});

test('a process waits for one turn at a time, so freezing it holds the others up only once', async (context) => {
  const place = await places.PostgreSQL(context);
  const [db, other] = [await open(place), await open(place)];
  // Read-only transactions take no turn, and leave the pool with connections that are ready.
  const read = () => db.transaction().setAccessMode('read only').execute(leases);
  await Promise.all(Array.from({ length: 5 }, read));
  const waiting = async (trx) => (await sql`select 1 from pg_locks where not granted`.execute(trx)).rows.length;
  let writes = [];
  await other.transaction().execute(async (trx) => {
    writes = ['a', 'b', 'c', 'd'].map((name) => db.transaction().execute((own) => addLease(own, name)));
    await expect.poll(() => waiting(trx)).toBeGreaterThan(0);
    await read();
    expect(await waiting(trx)).toBe(1);
  });
  await Promise.all(writes);
  expect(await leases(db)).toHaveLength(4);
});
