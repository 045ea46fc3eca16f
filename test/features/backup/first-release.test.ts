import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { gunzipSync } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { restore } from '../../../src/app/service/index.js';
import { Environment } from '../../../src/platform/config/index.js';
import { startApi } from '../../support/api.js';
import { git } from '../../support/git.js';
import { tempDir } from '../../support/temp.js';

// The first release's own build wrote these files, and `tasks.json` is what its `task list --json` printed.
// Each task's title is how it ended, and a retry of an unfinished one finishes it.
const fixture = (name: string) => fileURLToPath(new URL(`fixtures/first-release/${name}`, import.meta.url));
const ROOT_KEY = { PROPR_CREDENTIAL_ENCRYPTION_KEY: 'the root key of the sample instance, which guards nothing' };

function copyDatabase(dataDir: string) {
  mkdirSync(dataDir, { mode: 0o700 });
  writeFileSync(join(dataDir, 'pullwright.db'), gunzipSync(readFileSync(fixture('pullwright.db.gz'))));
}

const restoreExport = (dataDir: string) =>
  restore(new Environment({ HOME: dataDir, PROPR_DATA_DIR: dataDir, ...ROOT_KEY }), fixture('export.jsonl.gz'));

test.each([
  ['database', copyDatabase],
  ['export', restoreExport],
])("the first release's %s opens whole, and its unfinished work goes on", async (_, put) => {
  const dir = tempDir();
  await put(join(dir, 'data'));
  const api = await startApi(ROOT_KEY, { worker: true, beside: dir });
  onTestFinished(() => api.stop());
  const { owner, instance } = api;

  const { tasks } = await owner.listTasks({});
  expect(tasks).toMatchObject(JSON.parse(readFileSync(fixture('tasks.json'), 'utf8')));
  const outcomes = ['done', 'answered', 'failed', 'no_changes', 'incomplete', 'checks_failed', 'done'];
  expect(tasks).toMatchObject(outcomes.map((outcome) => ({ outcome, concerns: [], proof: { tests: null } })));
  const titled = (title: string) => tasks.find((task) => task.title === title).id;
  expect((await owner.getTask({ id: titled('done') })).events.map(({ type }) => type)).toContain('proof.passed');
  expect(JSON.stringify(await instance.logs.read(titled('done')))).toContain('Added a file.');
  expect(await owner.getGoal({ id: 1 })).toMatchObject({ status: 'done', rounds: [{ proof: 'passed' }] });
  expect((await instance.settings.read()).daily_max_cost_usd).toBe(40);
  expect((await instance.tasks.metrics()).outcomes).toMatchObject({ done: 2, checks_failed: 1, failed: 1 });

  const shop = join(dir, 'shop');
  git(dir, 'clone', '--quiet', '--mirror', fixture('repository.bundle'), shop);
  await instance.db.updateTable('repositories').set({ source: shop, name: shop, name_key: shop }).execute();
  const files = { failed: ['half', 'rest'], incomplete: ['half', 'rest'], checks_failed: ['mended'] };
  for (const [title, expected] of Object.entries(files)) {
    const retried = await api.ended((await owner.retryTask({ id: titled(title) })).id);
    expect(retried).toMatchObject({ error: null, outcome: 'done' });
    expect(git(shop, 'diff', '--name-only', 'main', retried.commit).split('\n')).toEqual(expected);
  }
});
