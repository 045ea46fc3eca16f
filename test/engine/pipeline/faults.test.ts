import { execFileSync } from 'node:child_process';
import { chmodSync, readdirSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { keepHouse } from '../../../src/engine/pipeline/index.js';
import { startMadeUpForge } from '../../adapters/made-up/forge.js';
import { git, makeRepository } from '../../support/git.js';
import { testInstance } from '../../support/instance.js';
import { runNow } from '../../support/scheduled.js';

const titles = async (pw) => (await pw.inbox.list({ limit: 100 })).map(({ title }) => title);
const UNFINISHED = 'if [ -e half ]; then touch rest; else touch half; exit 1; fi';

test('with a refused token the tasks of all repositories wait, after one notice, and go on when it is renewed', async () => {
  const forge = startMadeUpForge();
  onTestFinished(forge.stop);
  const pw = await testInstance({}, { moreForges: forge.moreForges });
  const repos = [forge.createRepo(), forge.createRepo()];
  await pw.stopWorker();
  const ids = [];
  for (const repo of [...repos, ...repos]) ids.push(await pw.start(repo.url, { command: 'touch work' }));

  forge.refusesToken = true;
  pw.startWorker();
  for (const id of ids) expect(await pw.until(id, ({ state }) => state === 'waiting')).toMatchObject({ error: null });
  await runNow(pw, 'probe');
  expect(await titles(pw)).toEqual(['Work waits for the connection to grove']);

  forge.refusesToken = false;
  await runNow(pw, 'probe');
  for (const id of ids) expect(await pw.until(id)).toMatchObject({ state: 'completed', attemptNumber: 1 });
  expect(repos.map(({ pulls }) => pulls.length)).toEqual([2, 2]);
});

test('a mirror with empty object files is fetched anew, and saved work survives', async () => {
  const [pw, repo] = [await testInstance(), makeRepository()];
  const failed = await pw.run(repo, { command: UNFINISHED });
  await pw.stopWorker();
  const objects = readdirSync(pw.dataDir, { recursive: true })
    .filter((path) => /objects\/(\w\w\/\w+|pack\/.*\.pack)$/.test(path))
    .map((path) => join(pw.dataDir, path));
  expect(objects.length).toBeGreaterThan(0);
  for (const path of objects) {
    chmodSync(path, 0o644);
    truncateSync(path);
  }
  pw.startWorker();

  const [retried, fresh] = [await pw.retry(failed.id), await pw.run(repo, { command: 'touch other' })];
  expect([retried.error, fresh.error]).toEqual([null, null]);
  expect(git(repo, 'diff', '--name-only', 'main', retried.commit)).toBe('half\nrest');
});

test('a sandbox that dies under its agent is no fault of the task, which goes on from its files', async () => {
  const [pw, repo] = [await testInstance(), makeRepository()];
  const command = 'if [ -e half ]; then touch rest; else touch half; echo started; sleep 600; fi';
  const id = await pw.start(repo, { command });
  await pw.untilLogged(id, 'started');
  const sandboxes = execFileSync('pgrep', ['-P', String(process.pid), '-f', 'bwrap'], { encoding: 'utf8' });
  for (const pid of sandboxes.trim().split('\n')) process.kill(Number(pid), 'SIGKILL');

  const task = await pw.until(id);
  expect(task).toMatchObject({ state: 'completed', error: null });
  expect(git(repo, 'diff', '--name-only', 'main', task.commit)).toBe('half\nrest');
});

test('history past its retention is removed, but not that of a task that still waits', async () => {
  const [pw, repo] = [await testInstance(), makeRepository()];
  const ended = await pw.run(repo, { command: 'exit 1' });
  await pw.stopWorker();
  const queued = await pw.start(repo, { command: 'true' });
  const sizes = async () => [
    (await pw.tasks.events(ended.id)).length > 0,
    (await pw.tasks.events(queued)).length > 0,
    (await titles(pw)).length,
  ];
  await keepHouse(pw);
  expect(await sizes()).toEqual([true, true, 1]);

  for (const table of ['task_events', 'inbox'])
    await pw.db
      .updateTable(table)
      .set({ at: Date.now() - 366 * 86_400_000 })
      .execute();
  await keepHouse(pw);
  expect(await sizes()).toEqual([false, true, 0]);
  expect(await pw.tasks.detail(ended.id)).toMatchObject({ state: 'failed', error: ended.error });
});
