import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import fc from 'fast-check';
import { sql } from 'kysely';
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { patchPage } from '../../../src/app/api/patch-page.js';
import { startApi, type TestApi } from '../../support/api.js';
import { git, makeRepository } from '../../support/git.js';
import { openEvents, WAIT } from '../../support/http.js';
import { flush } from '../../support/scheduled.js';

let api: TestApi;
let second: TestApi;
let repository: string;

beforeAll(async () => {
  api = await startApi({}, { worker: true });
  second = await startApi({}, { beside: api.dir });
  repository = makeRepository({ 'old.txt': 'old\n', 'kept.txt': 'one\n' }, { dir: join(api.dir, 'shop') });
  await api.owner.addRepository({ source: repository });
});
afterAll(async () => {
  await second.stop();
  await api.stop();
});

async function start(alias: string, command: string) {
  await api.owner.addAgent({ alias, type: 'command', command });
  return (await api.owner.submitTask({ repository, instruction: alias, agent: alias })).id;
}

test('the sample runs to a checked change, which the dashboard and the metrics count', async () => {
  const task = await api.ended((await api.owner.runSample({})).id);
  expect(task).toMatchObject({ state: 'completed', proof: { status: 'passed' } });
  expect(await api.owner.getDashboard({})).toMatchObject({ isFirstRun: true });
  expect((await api.owner.listRepositories({})).repositories.map(({ id }) => id)).not.toContain(task.repositoryId);
  expect((await api.owner.getWorkItem({ id: task.workItemId })).actions).toMatchObject([{ name: 'revert' }]);
  const failed = await api.ended(await start('fails', 'exit 1'));

  await flush(api.instance);
  const { days, attention, counts } = await second.owner.getDashboard({ days: 3 });
  expect(days).toHaveLength(3);
  expect(days.reduce((sum, { outcomes }) => sum + outcomes.done + 10 * outcomes.failed, 0)).toBe(11);
  expect(attention).toMatchObject([{ reason: 'failed', task: { id: failed.id } }]);
  expect(counts).toEqual({ queued: 0, waiting: 0, running: 0, unreadInbox: 2 });
  const metrics = await fetch(`${second.url}/metrics`, { headers: { Authorization: `Bearer ${api.token}` } });
  expect(await metrics.text()).toContain('pullwright_tasks_ended_total{outcome="done"} 1\n');
});

test('a change is read in pages, by a process that has never seen it, even after its branch is gone', async () => {
  const command = `rm old.txt; echo two >> kept.txt; printf '\\0' > image; echo star > '*'; seq 5000 > long.txt`;
  const { id, branch } = await api.ended(await start('edits', command));
  expect(await second.owner.listBranches({ repository, limit: 1 })).toEqual({
    defaultBranch: 'main',
    branches: ['main'],
    more: true,
  });
  git(repository, 'branch', '-D', branch ?? '');
  rmSync(join(api.dir, 'data', 'git'), { recursive: true });

  const first = await second.owner.listTaskChanges({ id, limit: 3 });
  const rest = await second.owner.listTaskChanges({ id, offset: first.next ?? 0 });
  expect([...first.files, ...rest.files].map(Object.values)).toEqual([
    ['*', 'added', 1, 0],
    ['image', 'added', null, null],
    ['kept.txt', 'modified', 1, 0],
    ['long.txt', 'added', 5000, 0],
    ['old.txt', 'deleted', 0, 1],
  ]);
  expect(rest).toMatchObject({ total: { files: 5, additions: 5002, deletions: 1 }, next: null });
  expect((await second.owner.readTaskPatch({ id, path: '*' })).patch).toMatch(/@@\n\+star\n$/);
  const page = await second.owner.readTaskPatch({ id, path: 'long.txt' });
  expect(page.patch.match(/\n/g)).toHaveLength(2000);
  expect((await second.owner.readTaskPatch({ id, path: 'long.txt', offset: page.next ?? 0 })).patch).toMatch(
    /^\+1995\n/,
  );
  await expect(second.owner.readTaskPatch({ id, path: '.' })).rejects.toMatchObject({ code: 'not_found' });
});

test("a patch's pages are bounded, and together are the patch", async () => {
  const run = fc.tuple(fc.constantFrom('a', 'é', '😀', '\n', 'line\n'), fc.constantFrom(1, 3000, 70_000));
  await fc.assert(
    fc.asyncProperty(fc.array(run, { maxLength: 4 }), async (runs) => {
      const text = runs.map(([piece, times]) => piece.repeat(times)).join('');
      const bytes = Buffer.from(text);
      async function* chunks() {
        for (let at = 0; at < bytes.length; at += 65_537) yield bytes.subarray(at, at + 65_537);
      }
      let joined = '';
      for (let offset: number | null = 0; offset !== null; ) {
        const { patch, next } = await patchPage(chunks(), offset);
        expect(Buffer.byteLength(patch)).toBeLessThanOrEqual(256 * 1024);
        joined += patch;
        offset = next;
      }
      expect(joined === text).toBe(true);
    }),
    { numRuns: 25 },
  );
});

test('a log reads the same from either end', async () => {
  const { id } = await api.ended(await start('talks', `seq -f '%01000.0f' 900`));
  const forward = await api.owner.readTaskLog({ id });
  const pages = [await api.owner.readTaskLogTail({ id })];
  while (pages[0].earlier) pages.unshift(await api.owner.readTaskLogTail({ id, before: pages[0].earlier }));
  expect(pages.length).toBeGreaterThan(2);
  expect(forward).toEqual({
    entries: pages.flatMap(({ entries }) => entries),
    cursor: pages.at(-1)?.cursor,
    more: false,
  });
});

test('a denied host shows at once, and is allowed while the run goes on or with a retry', async () => {
  const server = createServer((_, response) => response.end('reached')).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close());
  const { port } = server.address() as AddressInfo;
  const host = `localhost:${port}`;
  await api.owner.updateSetting({ key: 'agent_network_mode', value: 'restricted' });
  const get = `curl -sf --noproxy '' http://${host}/ -o got`;
  const id = await start('waits', `echo trying; until ${get}; do sleep 0.1; done; echo through`);

  const stream = await openEvents(`${second.url}/api/events?task=${id}&logAfter=0`, api.token);
  const denied = (approvable: boolean) =>
    vi.waitFor(async () => {
      expect((await second.owner.listDeniedHosts({ id })).hosts).toMatchObject([
        { host, approvable, allowedFor: null },
      ]);
    }, WAIT);
  await denied(true);
  expect((await second.owner.getDashboard({})).attention[0]).toMatchObject({ reason: 'host_denied', task: { id } });
  await expect(api.owner.approveHost({ id, host: 'https://a.test/' })).rejects.toMatchObject({
    cause: { field: 'host' },
  });

  // The name is allowed now, but its address is private: the task says so, and does not claim success.
  await second.owner.approveHost({ id, host: host.toUpperCase() });
  await denied(false);
  await expect(api.owner.approveHost({ id, host })).rejects.toThrow('agent_network_allow');
  await stream.until('trying');
  stream.close();
  await api.owner.stopTask({ id });

  // What happened meanwhile comes from the other process, each event once.
  const seen = [...stream.events];
  const resumed = await openEvents(`${api.url}/api/events?task=${id}`, api.token, {
    'Last-Event-ID': seen.at(-1)?.id ?? '',
  });
  await resumed.until('Cancelled: waits');
  resumed.close();
  const all = [...seen, ...resumed.events];
  expect(all.filter(({ data }) => data.type === 'task.cancelled')).toHaveLength(1);
  expect(all.filter(({ data }) => data.type === 'network.approved')).toHaveLength(1);
  expect(JSON.stringify(all.filter(({ event }) => event === 'log')).match(/trying/g)).toHaveLength(1);

  await api.owner.updateSetting({ key: 'agent_network_allow', value: [`127.0.0.1:${port}`, `[::1]:${port}`] });
  const live = (await api.owner.submitTask({ repository, instruction: 'Again', agent: 'waits' })).id;
  await vi.waitUntil(async () => (await api.owner.listDeniedHosts({ id: live })).hosts.length > 0, WAIT);
  await second.owner.approveHost({ id: live, host });
  expect(await api.ended(live)).toMatchObject({ state: 'completed', commit: expect.any(String) });

  const ended = await api.ended(await start('once', get));
  expect(ended.state).toBe('failed');
  const retried = await api.owner.approveHost({ id: ended.id, host, scope: 'repository', retry: true });
  expect(await api.ended(retried.id)).toMatchObject({ state: 'completed', replacesTaskId: ended.id });
  expect((await api.owner.listDeniedHosts({ id: ended.id })).hosts).toMatchObject([{ allowedFor: 'repository' }]);
});

test.each(['lastEventId=1-2', 'logAfter=-1'])('an event stream refuses %s', async (query) => {
  const response = await fetch(`${api.url}/api/events?${query}`, { headers: { Authorization: `Bearer ${api.token}` } });
  expect(response.status).toBe(400);
});

test("a search goes on past a page's window, and a member's pages merge their repositories", async () => {
  const api = await startApi();
  onTestFinished(() => api.stop());
  await api.owner.addAgent({ alias: 'idle', type: 'command', command: 'true', default: true });
  const repositories = [makeRepository(), makeRepository(), makeRepository()];
  for (const source of repositories) await api.owner.addRepository({ source });
  const { client } = await api.invite({ repositories: repositories.slice(0, 2) });
  for (const [number, index] of [0, 1, 2, 0, 1, 0].entries()) {
    // As if 30,000 tasks lay between the third and the fourth.
    if (number === 3) await sql`update sqlite_sequence set seq = 30000 where name = 'tasks'`.execute(api.instance.db);
    await api.owner.submitTask({ repository: repositories[index], instruction: `Fix ${number}` });
  }

  async function pages(filter: object, before?: string): Promise<string[][]> {
    const { tasks, next } = await client.listTasks({ ...filter, before });
    return [tasks.map(({ title }) => title), ...(next ? await pages(filter, next) : [])];
  }
  expect(await pages({ limit: 2 })).toEqual([['Fix 5', 'Fix 4'], ['Fix 3', 'Fix 1'], ['Fix 0']]);
  expect(await pages({ search: 'fix' })).toEqual([['Fix 5', 'Fix 4', 'Fix 3', 'Fix 1'], ['Fix 0']]);
  expect(await pages({ search: 'fix 0' })).toEqual([[], ['Fix 0']]);
});
