import { describe, expect, test } from 'vitest';
import { holdLease } from '../../../src/platform/database/index.js';
import { openParts, withGitea } from '../../features/issues/intake/parts.js';
import { makeRepository } from '../../support/git.js';
import { giteaMissing } from '../../support/gitea.js';

const comment = (body: string, marker = 'status') => ({ kind: 'comment', marker, body });
const labels = (add: string[], remove: string[] = []) => ({ kind: 'labels', add, remove });
const pending = (db) => db.selectFrom('outbox').selectAll().execute();
const isWrite = (line: string) => !line.startsWith('GET');
const isPost = (line: string) => /^POST .*\/comments$/.test(line);

describe.skipIf(giteaMissing)('the outbox', () => {
  const setUpParts = withGitea();

  async function setUp() {
    const parts = await setUpParts();
    const [{ id: repositoryId }] = await parts.repos.list();
    const number = await parts.repo.createIssue();
    parts.proxy.requests.length = 0;
    const owe = (write, changes = {}, db = parts.db) =>
      parts.outbox.add(db, { repositoryId, number, taskId: null, write, ...changes });
    return { ...parts, repositoryId, number, owe };
  }

  test('delivers by itself after the commit, and nothing that was rolled back', async () => {
    const { db, outbox, owe, bodies, number } = await setUp();
    outbox.start();
    const rolledBack = db.transaction().execute(async (trx) => {
      await owe(comment('Never', 'other'), {}, trx);
      throw new Error('rolled back');
    });
    await expect(rolledBack).rejects.toThrow('rolled back');
    await db.transaction().execute((trx) => owe(comment('Hello'), {}, trx));
    await expect.poll(() => bodies(number)).toEqual([expect.stringContaining('Hello')]);
  });

  test('sends only the newest text, edits by the remembered id, and skips what changes nothing', async () => {
    const { outbox, owe, bodies, number, proxy } = await setUp();
    await owe(comment('One'));
    await owe(comment('Two'));
    await owe(labels(['a']), { topic: 'labels' });
    await outbox.flush();
    expect(proxy.requests.filter((line) => isWrite(line) && line.includes('comments'))).toHaveLength(1);

    proxy.requests.length = 0;
    await owe(comment('Two'));
    await owe(labels(['a']), { topic: 'labels' });
    await outbox.flush();
    expect(proxy.requests).toEqual([]);

    await owe(comment('Three'));
    await outbox.flush();
    expect(proxy.requests.filter((line) => line.endsWith('/comments'))).toEqual([]);
    expect(await bodies(number)).toEqual([expect.stringContaining('Three')]);
  });

  test('redacts a body before it is stored, and cuts it to the limit', async () => {
    const { db, outbox, owe, bodies, number, redactor } = await setUp();
    redactor.add('a-very-secret-value');
    await owe(comment(`Key a-very-secret-value ${'x'.repeat(70_000)}`));
    expect(JSON.stringify(await pending(db))).not.toContain('a-very-secret-value');
    await outbox.flush();
    const [body] = await bodies(number);
    expect(body).toContain('Key [REDACTED]');
    expect(body.length).toBeLessThanOrEqual(65_536);
  });

  test('keeps the order through any number of passing errors, and posts once when an answer is lost', async () => {
    const { db, outbox, owe, bodies, number, proxy, repo, inbox } = await setUp();
    const faults = [...Array(6).fill({ status: 502 }), 'lose the answer'];
    proxy.fault = (line) => (isPost(line) ? faults.shift() : undefined);
    await owe(comment('Hello'));
    await owe(labels(['a']));
    await owe(labels(['b'], ['a']));
    await expect.poll(() => outbox.flush().then(() => pending(db))).toEqual([]);

    expect(proxy.requests.filter(isWrite).findIndex((line) => !isPost(line))).toBe(7);
    expect(await bodies(number)).toHaveLength(1);
    expect(await repo.labels(number)).toEqual(['b']);
    expect(await inbox.list({ limit: 5 })).toEqual([]);
  });

  test('keeps every process away for as long as a rate limit says', async () => {
    const { outbox, owe, proxy, repo, another } = await setUp();
    proxy.fault = () => ({ status: 429, headers: { 'retry-after': '3000' } });
    await owe(comment('Hello'));
    await outbox.flush();
    await owe(comment('Elsewhere'), { number: await repo.createIssue() });
    await (await another()).outbox.flush();
    expect(proxy.requests).toHaveLength(1);
  });

  test('gives a write up after five rejections, says so, and goes on to the next', async () => {
    const { db, outbox, owe, number, proxy, repo, inbox } = await setUp();
    proxy.fault = (line) => (isPost(line) ? { status: 422 } : undefined);
    await owe(comment('Hello'));
    await owe(labels(['a']));
    await expect.poll(() => outbox.flush().then(() => pending(db))).toEqual([]);

    expect(proxy.requests.filter(isPost)).toHaveLength(5);
    expect(await repo.labels(number)).toEqual(['a']);
    expect(await inbox.list({ limit: 5 })).toMatchObject([
      {
        title: `A comment on ${repo.fullName}#${number} was given up`,
        body: expect.stringContaining('Scripted fault'),
      },
    ]);
  });

  test('a write that hangs holds up no other repository, and keeps its lease; a newer text follows it', async () => {
    const { db, gitea, watch, owe, bodies, number, proxy, repo, another, repositoryId } = await setUp();
    let release;
    const released = new Promise<undefined>((resolve) => (release = resolve));
    proxy.fault = (line) => (isPost(line) && line.includes(`${repo.fullName}/`) ? released : undefined);
    await owe(comment('One'));
    (await another(900)).outbox.start();
    await expect.poll(() => proxy.requests.filter(isPost)).toHaveLength(1);
    const lease = db.selectFrom('leases').select('expires_at').where('name', '=', `outbox:${repositoryId}`);
    const expiry = async () => (await lease.executeTakeFirstOrThrow()).expires_at;
    await expect.poll(expiry).toBeGreaterThan(await expiry());

    const healthy = await gitea.createRepo({ files: {} });
    const elsewhere = { repositoryId: (await watch(healthy.fullName)).id, number: await healthy.createIssue() };
    await owe(comment('Two'));
    await owe(comment('Elsewhere'), elsewhere);
    await expect.poll(() => healthy.comments(elsewhere.number)).toHaveLength(1);
    release();
    await expect.poll(() => bodies(number)).toEqual([expect.stringContaining('Two')]);
  });

  test("takes over from a dead process when its lease ends, and two processes don't post twice", async () => {
    const { db, outbox, owe, bodies, number, repositoryId, another } = await setUp();
    await holdLease(db, `outbox:${repositoryId}`, 'dead', 600_000);
    for (const marker of ['a', 'b', 'c']) await owe(comment(`Text ${marker}`, marker));
    await outbox.flush();
    expect(await bodies(number)).toEqual([]);

    await db.updateTable('leases').set({ expires_at: Date.now() }).where('holder', '=', 'dead').execute();
    await Promise.all([outbox.flush(), (await another()).outbox.flush(), outbox.flush()]);
    expect((await bodies(number)).map((body) => body.at(-1))).toEqual(['a', 'b', 'c']);
  });
});

test('a local repository is owed nothing', async () => {
  const { db, outbox, watch, inbox } = await openParts();
  const repository = await watch(makeRepository());
  await outbox.add(db, { repositoryId: repository.id, number: 1, taskId: null, write: comment('Hello') });
  await outbox.flush();
  expect([...(await pending(db)), ...(await inbox.list({ limit: 5 }))]).toEqual([]);
});
