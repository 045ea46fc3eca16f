import { beforeEach, describe, expect, test } from 'vitest';
import { onIssue } from '../../../src/engine/outbox/index.js';
import { openParts, withGitea } from '../../features/issues/intake/parts.js';
import { bothDatabases } from '../../support/databases.js';
import { makeRepository } from '../../support/git.js';
import { giteaMissing } from '../../support/gitea.js';

const comment = (body: string, marker = 'status') => ({ kind: 'comment', marker, body });
const labels = (add: string[], remove: string[] = []) => ({ kind: 'labels', add, remove });

const pending = (db) => db.selectFrom('outbox').selectAll().execute();
const isWrite = (line: string) => !line.startsWith('GET');
const isPost = (line: string) => /^POST .*\/comments$/.test(line);

const databases = bothDatabases();

describe.skipIf(giteaMissing).each(databases)('the outbox on %s', (_name, address) => {
  const setUpParts = withGitea();
  let DATABASE_URL;
  beforeEach(async (context) => {
    DATABASE_URL = await address(context);
  });

  async function setUp() {
    const parts = await setUpParts({ DATABASE_URL });
    const [{ id: repositoryId }] = await parts.repos.list();
    const number = await parts.repo.createIssue();
    parts.proxy.requests.length = 0;
    const enqueue = (write, changes = {}, db = parts.db) =>
      parts.outbox.add(db, { repositoryId, subject: onIssue(String(number)), taskId: null, write, ...changes });
    return { ...parts, repositoryId, number, enqueue };
  }

  test('delivers by itself after the commit, and nothing that was rolled back', async () => {
    const { db, startScheduler, enqueue, bodies, number } = await setUp();
    startScheduler();
    const rolledBack = db.transaction().execute(async (trx) => {
      await enqueue(comment('Never', 'other'), {}, trx);
      throw new Error('rolled back');
    });
    await expect(rolledBack).rejects.toThrow('rolled back');
    await db.transaction().execute((trx) => enqueue(comment('Hello'), {}, trx));
    await expect.poll(() => bodies(number)).toEqual([expect.stringContaining('Hello')]);
  });

  test('sends only the newest text, edits by the remembered id, and skips what changes nothing', async () => {
    const { flush, enqueue, bodies, number, proxy } = await setUp();
    await enqueue(comment('One'));
    await enqueue(comment('Two'));
    await enqueue(labels(['a']), { topic: 'labels' });
    await flush();
    expect(proxy.requests.filter((line) => isWrite(line) && line.includes('comments'))).toHaveLength(1);

    proxy.requests.length = 0;
    await enqueue(comment('Two'));
    await enqueue(labels(['a']), { topic: 'labels' });
    await flush();
    expect(proxy.requests).toEqual([]);

    await enqueue(comment('Three'));
    await flush();
    expect(proxy.requests.filter((line) => line.endsWith('/comments'))).toEqual([]);
    expect(await bodies(number)).toEqual([expect.stringContaining('Three')]);
  });

  test('redacts a body before it is stored, and cuts it to the limit', async () => {
    const { db, flush, enqueue, bodies, number, redactor } = await setUp();
    redactor.add('a-very-secret-value');
    await enqueue(comment(`Key a-very-secret-value ${'x'.repeat(70_000)}`));
    expect(JSON.stringify(await pending(db))).not.toContain('a-very-secret-value');
    await flush();
    const [body] = await bodies(number);
    expect(body).toContain('Key [REDACTED]');
    expect(body.length).toBeLessThanOrEqual(65_536);
  });

  test('keeps the order through any number of transient errors, and posts once when an answer is lost', async () => {
    const { db, flush, enqueue, bodies, number, proxy, repo, inbox } = await setUp();
    const faults = [...Array(6).fill({ status: 502 }), 'lose the answer'];
    proxy.fault = (line) => (isPost(line) ? faults.shift() : undefined);
    await enqueue(comment('Hello'));
    await enqueue(labels(['a']));
    await enqueue(labels(['b'], ['a']));
    await expect.poll(() => flush().then(() => pending(db))).toEqual([]);

    expect(proxy.requests.filter(isWrite).findIndex((line) => !isPost(line))).toBe(7);
    expect(await bodies(number)).toHaveLength(1);
    expect(await repo.labels(number)).toEqual(['b']);
    expect(await inbox.list({ limit: 5 })).toEqual([]);
  });

  test('keeps every process away for as long as a rate limit says', async () => {
    const { flush, enqueue, proxy, repo, another } = await setUp();
    proxy.fault = () => ({ status: 429, headers: { 'retry-after': '3000' } });
    await enqueue(comment('Hello'));
    await flush();
    await enqueue(comment('Elsewhere'), { subject: onIssue(String(await repo.createIssue())) });
    await (await another()).flush();
    expect(proxy.requests).toHaveLength(1);
  });

  test('gives a write up after five rejections, says so, and goes on to the next', async () => {
    const { db, flush, enqueue, number, proxy, repo, inbox } = await setUp();
    proxy.fault = (line) => (isPost(line) ? { status: 422 } : undefined);
    await enqueue(comment('Hello'));
    await enqueue(labels(['a']));
    await expect.poll(() => flush().then(() => pending(db))).toEqual([]);

    expect(proxy.requests.filter(isPost)).toHaveLength(5);
    expect(await repo.labels(number)).toEqual(['a']);
    expect(await inbox.list({ limit: 5 })).toMatchObject([
      {
        title: `A comment on ${repo.fullName}#${number} was given up`,
        body: expect.stringContaining('Scripted fault'),
      },
    ]);
  });

  test('a write that meets a refused token is kept, and sent when the token works again', async () => {
    const { db, flush, enqueue, bodies, number, proxy, inbox, probe } = await setUp();
    proxy.fault = () => ({ status: 401 });
    await enqueue(comment('Hello'));
    for (let round = 0; round < 8; round++) await flush();
    expect([(await pending(db)).length, (await inbox.list({ limit: 5 })).length]).toEqual([1, 1]);

    proxy.fault = () => undefined;
    await probe();
    await flush();
    expect(await bodies(number)).toEqual([expect.stringContaining('Hello')]);
  });

  test('a write that gets 500 for ever raises one notice, and is kept', async () => {
    const { db, flush, enqueue, proxy, inbox } = await setUp();
    proxy.fault = (line) => (isPost(line) ? { status: 500 } : undefined);
    await enqueue(comment('Hello'));
    for (let round = 0; round < 15; round++) await flush();
    expect(await inbox.list({ limit: 5 })).toMatchObject([{ title: expect.stringContaining('keeps failing') }]);
    expect(await pending(db)).toHaveLength(1);
  });

  test('a write that hangs holds up no other repository, and keeps its lease; a newer text follows it', async () => {
    const { db, gitea, watch, enqueue, bodies, number, proxy, repo, another } = await setUp();
    let release;
    const released = new Promise<undefined>((resolve) => (release = resolve));
    proxy.fault = (line) => (isPost(line) && line.includes(`${repo.fullName}/`) ? released : undefined);
    await enqueue(comment('One'));
    (await another(900)).startScheduler();
    await expect.poll(() => proxy.requests.filter(isPost)).toHaveLength(1);
    const lease = db.selectFrom('scheduled_jobs').select('locked_until').where('topic', '=', 'outbox');
    const expiry = async () => (await lease.executeTakeFirstOrThrow()).locked_until;
    await expect.poll(expiry).toBeGreaterThan(await expiry());

    const healthy = await gitea.createRepo({ files: {} });
    const elsewhere = { repositoryId: (await watch(healthy.fullName)).id, number: await healthy.createIssue() };
    await enqueue(comment('Two'));
    await enqueue(comment('Elsewhere'), { ...elsewhere, subject: onIssue(String(elsewhere.number)) });
    await expect.poll(() => healthy.comments(elsewhere.number)).toHaveLength(1);
    release();
    await expect.poll(() => bodies(number)).toEqual([expect.stringContaining('Two')]);
  });

  test("takes over from a dead process when its lease ends, and two processes don't post twice", async () => {
    const { db, flush, enqueue, bodies, number, another } = await setUp();
    for (const marker of ['a', 'b', 'c']) await enqueue(comment(`Text ${marker}`, marker));
    const job = db.updateTable('scheduled_jobs').where('topic', '=', 'outbox');
    await job.set({ lease_id: 'dead', locked_until: Date.now() + 600_000 }).execute();
    await flush();
    expect(await bodies(number)).toEqual([]);

    await job.set({ locked_until: Date.now() }).execute();
    const other = await another();
    await Promise.all([flush(), other.flush(), flush()]);
    expect((await bodies(number)).map((body) => body.at(-1))).toEqual(['a', 'b', 'c']);
  });
});

test('a local repository gets no writes', async () => {
  const { db, outbox, flush, watch, inbox } = await openParts();
  const repository = await watch(makeRepository());
  await outbox.add(db, {
    repositoryId: repository.id,
    subject: onIssue(String(1)),
    taskId: null,
    write: comment('Hello'),
  });
  await flush();
  expect([...(await pending(db)), ...(await inbox.list({ limit: 5 }))]).toEqual([]);
});
