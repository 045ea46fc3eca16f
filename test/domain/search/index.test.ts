import { renameSync } from 'node:fs';
import { sql } from 'kysely';
import { afterAll, beforeEach, describe, expect, test } from 'vitest';
import { matchingLines } from '../../../src/domain/search/index.js';
import { commitFiles, git, makeRepository } from '../../support/git.js';
import { needsPostgres, startPostgres } from '../../support/postgres.js';
import { testInstallation } from '../../support/service.js';
import { tempDir } from '../../support/temp.js';
import { openProcess, SHOP } from './support.js';

let postgres: Awaited<ReturnType<typeof startPostgres>> | undefined;
afterAll(() => postgres?.stop());

describe.for(['SQLite', 'PostgreSQL'])('in %s', (kind) => {
  let env: Record<string, string>;
  beforeEach(async (context) => {
    env = { PROPR_DATA_DIR: tempDir() };
    if (kind === 'SQLite') return;
    needsPostgres(context);
    postgres ??= await startPostgres();
    env = { DATABASE_URL: postgres.url, PROPR_CREDENTIAL_ENCRYPTION_KEY: 'a'.repeat(64) };
  });

  async function indexed(files) {
    const instance = await openProcess(env);
    const dir = makeRepository(files);
    const repository = await instance.repos.add(dir, { watched: true });
    const { search, db, index } = instance;
    const update = async (options = {}) => {
      await search.request(repository.id, options);
      await index();
      return search.status(repository);
    };
    const rank = (text: string) => search.rank(repository.id, { text }, 10);
    const paths = async (text: string) => (await rank(text)).map(({ path }) => path);
    const rowIds = async () => {
      const rows = await db
        .selectFrom('search_files')
        .innerJoin('search_indexes', 'search_indexes.id', 'index_id')
        .select(['search_files.id', 'path'])
        .where('repository_id', '=', repository.id)
        .execute();
      return Object.fromEntries(rows.map(({ path, id }) => [path, id]));
    };
    expect(await search.status(repository)).toMatchObject({ status: 'not_indexed', files: 0 });
    await index();
    return { ...instance, dir, repository, update, rank, paths, rowIds };
  }

  test('a typed word finds parts of names, whatever their accents, and the lines that have them', async () => {
    const files = {
      'a.ts': '// Storage\nuseS3Bucket();\n',
      'b.ts': 'checkAuthentication();\n',
      'c.md': 'Le Café\n',
      'd.md': 'naive\n',
    };
    const { search, repository } = await indexed(files);
    for (const [text, path, number] of [
      ['S3', 'a.ts', 2],
      ['buck', 'a.ts', 2],
      ['authenticat', 'b.ts', 1],
      ['auth', 'b.ts', 1],
      ['cafe', 'c.md', 1],
      ['NAÏVE', 'd.md', 1],
    ]) {
      expect(await search.rank(repository.id, { text, isTyped: true }, 5), text).toMatchObject([{ path }]);
      expect(matchingLines(await search.readFile(repository, path), text), text).toMatchObject([{ number }]);
    }
    const both = await indexed({ 'one.ts': 'authorize()', 'two.ts': 'auth()' });
    expect(await both.search.rank(both.repository.id, { text: 'auth', isTyped: true }, 5)).toMatchObject([
      { path: 'two.ts' },
      { path: 'one.ts' },
    ]);
    expect(await search.readFile(repository, 'absent')).toBeNull();
  });

  test('files are found by path, symbol and text, in their own repository alone', async () => {
    const { rank, paths, search, repository, dir } = await indexed(SHOP);
    const before = await rank('Refunds are rounded the wrong way');
    await indexed({ 'other/refund.ts': 'refund refund rounded' });

    expect(await search.status(repository)).toMatchObject({
      status: 'indexed',
      branch: 'main',
      commit: git(dir, 'rev-parse', 'HEAD'),
      files: 6,
      skipped: 0,
    });
    expect(await rank('Refunds are rounded the wrong way')).toEqual(before);
    // The very same figures in both databases.
    expect(before).toEqual([
      { path: 'src/billing/refund.ts', score: 1.5, symbols: ['roundRefund'] },
      { path: 'README.md', score: 0.26, symbols: [] },
    ]);
    expect(await rank('discount codes')).toMatchObject([{ path: 'src/cart.py', symbols: ['apply_discount_code'] }]);
    expect(await rank('NEWSLETTER')).toMatchObject([{ path: 'src/mail/sender.go', symbols: ['DeliverNewsletter'] }]);
    expect((await paths('see invoice.ts'))[0]).toBe('src/billing/invoice.ts');
    expect(await paths('GRÖSSE größentabelle'.normalize('NFD'))).toEqual(['docs/größen.md']);
    expect(await paths('料金')).toEqual(['docs/größen.md']);
    expect(await paths(`"newsletter" NEAR(x* | !y) & ' \\ :* \0`)).toEqual(['src/mail/sender.go']);
    expect(await paths('the of ???')).toEqual([]);
  });

  test('binary, generated and huge files are skipped', async () => {
    const { paths, search, repository } = await indexed({
      '.gitattributes': '\ufeffapi/*.ts linguist-generated\r\n\r\n/vendor/ours/** -linguist-vendored\r\n',
      'kept.txt': 'zebra',
      'vendor/ours/kept.c': 'zebra',
      'many.txt': `zebra\n${Array.from({ length: 30_000 }, (_, n) => `w${n}`).join('\n')}`,
      'vendor/theirs.c': 'zebra',
      'api/client.ts': 'zebra',
      'package-lock.json': 'zebra',
      'blob.dat': Buffer.from('zebra\0'),
      'huge.txt': 'zebra\n'.repeat(50_000),
      'bundle.js': 'zebra;'.repeat(1000),
      'stub.go': '// Code generated by protoc. DO NOT EDIT.\nzebra',
      'line\nbreak.txt': 'zebra',
    });
    expect((await paths('zebra')).sort()).toEqual(['kept.txt', 'many.txt', 'vendor/ours/kept.c']);
    expect(await search.status(repository)).toMatchObject({ files: 4, skipped: 8 });
  });

  test('only what changed is read again, after a push or a forced one; a failure keeps the index', async () => {
    const { dir, update, paths, rowIds, repos, repository, search, db, index } = await indexed(SHOP);
    const first = await rowIds();
    commitFiles(dir, { 'src/cart.py': 'def basket(): pass\n', 'src/mail': null, 'new.md': 'giraffe' });
    await update();
    const second = await rowIds();
    expect(Object.keys(second).filter((path) => second[path] !== first[path])).toEqual(['new.md', 'src/cart.py']);
    expect(await paths('discount newsletter')).toEqual([]);
    expect((await paths('basket giraffe')).sort()).toEqual(['new.md', 'src/cart.py']);

    git(dir, 'reset', '--hard', 'HEAD~1');
    git(dir, 'branch', '--move', 'trunk');
    expect(await update()).toMatchObject({ branch: 'trunk', files: 6 });
    expect(await paths('giraffe discount')).toEqual(['src/cart.py']);

    renameSync(`${dir}/.git`, `${dir}/away`);
    expect(await update()).toMatchObject({ status: 'failed', error: expect.stringContaining(dir), files: 6 });
    expect(await paths('discount')).toEqual(['src/cart.py']);
    renameSync(`${dir}/away`, `${dir}/.git`);
    expect(await update({ full: true })).toMatchObject({ status: 'indexed', error: null, files: 6 });
    const rebuilt = Object.values(await rowIds());
    expect(rebuilt).not.toContain(first['README.md']);

    await repos.remove(repository.id);
    await search.request(repository.id);
    await index();
    expect(await search.status(repository)).toMatchObject({ status: 'not_indexed' });
    expect((await sql`select rowid from search_text where rowid in (${sql.join(rebuilt)})`.execute(db)).rows).toEqual(
      [],
    );
  });

  test('a pass after a small push gives what a full one does', async () => {
    const { dir, update, rowIds } = await indexed({ ...SHOP, 'old.png': 'x', 'spot/a.txt': 'a', 'text.txt': 'text' });
    const stateAfter = async (options = {}) => {
      const { files, skipped } = await update(options);
      return { files, skipped, paths: Object.keys(await rowIds()).sort() };
    };
    commitFiles(dir, { spot: null, 'old.png': null, 'text.txt': Buffer.from([0]), 'a.lock': '', 'b.lock': '' });
    commitFiles(dir, { spot: 'a file now' });
    const small = await stateAfter();
    expect(small).toMatchObject({ files: 7, skipped: 3 });
    expect(await stateAfter({ full: true })).toEqual(small);
  });

  test("a dead worker's index is taken over when its lease ends", async () => {
    const { dir, db, search, repository, paths, index } = await indexed(SHOP);
    const other = await openProcess(env);
    commitFiles(dir, { 'new.md': 'giraffe' });
    await search.request(repository.id);
    const job = db.updateTable('scheduled_jobs').where('key', '=', repository.id);
    await job.set({ lease_id: 'dead', locked_until: Date.now() + 600_000 }).execute();

    await other.index();
    expect(await search.status(repository)).toMatchObject({ status: 'indexing', files: 6 });
    await job.set({ locked_until: Date.now() - 1 }).execute();
    await Promise.all([other.index(), index()]);
    expect(await paths('giraffe')).toEqual(['new.md']);
  });
});

test('a pass lets other work run, and one that is stopped half-way is finished by the next', async () => {
  const env = { PROPR_DATA_DIR: tempDir() };
  const { search, repos, scheduler, topics } = await openProcess(env);
  const files = Object.fromEntries(Array.from({ length: 350 }, (_, n) => [`notes/${n}.txt`, `note ${n}`]));
  const repository = await repos.add(makeRepository(files), { watched: true });
  const runner = scheduler.start(topics.index);
  while ((await search.status(repository)).files === 0) await new Promise(setImmediate);
  await runner.stop();
  expect(await search.status(repository)).toMatchObject({ status: 'queued', files: 100, commit: null });

  await (await openProcess(env)).index();
  expect(await search.status(repository)).toMatchObject({ status: 'indexed', files: 350 });
});

test('`indexing-worker` indexes with no other process running', async () => {
  const installation = testInstallation();
  const { search, repos } = await openProcess({ PROPR_DATA_DIR: installation.dataDir });
  const repository = await repos.add(makeRepository(SHOP), { watched: true });
  const worker = installation.cli(['indexing-worker']);
  await expect.poll(() => search.status(repository)).toMatchObject({ status: 'indexed', files: 6 });
  worker.kill('SIGTERM');
  expect((await worker).exitCode).toBe(0);
});
