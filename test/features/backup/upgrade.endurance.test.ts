import { copyFileSync, mkdirSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import pg from 'pg';
import { beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { loadSqlite } from '../../../src/platform/database/sqlite-binding.js';
import { needsPostgres, startPostgres } from '../../support/postgres.js';
import { testInstallation } from '../../support/service.js';
import { killInMidFlight, SOON, startSurroundings } from './mid-flight.js';
import { buildOldRelease, oldCli, requester } from './old-release.js';

/** The last migration makes this table, so with one in its way it fails after all the others have run. */
const OBSTACLE = 'create table artifacts (mine text)';

beforeAll(buildOldRelease);
// A test takes under a minute, but a job that the first release was killed in stays claimed for another.
vi.setConfig({ testTimeout: 300_000 });

test("the first release's data directory is copied aside, opens whole, and its work goes on", async () => {
  const world = await startSurroundings();
  const installation = testInstallation(world.env);
  const before = await killInMidFlight(installation, world);

  // Tried on a copy, so that the real upgrade meets the write-ahead log as the kill left it.
  const spare = testInstallation(world.env);
  mkdirSync(spare.dataDir, { mode: 0o700 });
  for (const file of readdirSync(installation.dataDir, { withFileTypes: true }).filter((each) => each.isFile())) {
    copyFileSync(join(installation.dataDir, file.name), join(spare.dataDir, file.name));
  }
  const database = join(spare.dataDir, 'pullwright.db');
  const asLeft = sqliteContents(database);
  new (loadSqlite())(database).exec(OBSTACLE).close();
  await expectFailedUpgradeToChangeNothing(spare, () => sqliteContents(database));

  const service = await installation.serve();
  const copy = join(installation.dataDir, 'pullwright.db.before-upgrade');
  expect(statSync(copy).mode & 0o777).toBe(0o600);
  expect(sqliteContents(copy)).toEqual(asLeft);
  await expectAllToGoOn(service, world, before, { hasWorkspaces: true });
});

test("the first release's PostgreSQL database opens whole, and its work goes on", async (context) => {
  needsPostgres(context);
  const [world, postgres] = [await startSurroundings(), await startPostgres()];
  onTestFinished(() => postgres.stop());
  const rootKey = { PROPR_CREDENTIAL_ENCRYPTION_KEY: 'the root key of a test instance, which guards nothing' };
  const installation = testInstallation({ ...world.env, ...rootKey, DATABASE_URL: postgres.url });
  const before = await killInMidFlight(installation, world);

  const client = new pg.Client(postgres.url);
  await client.connect();
  onTestFinished(() => client.end());
  await client.query(OBSTACLE);
  await expectFailedUpgradeToChangeNothing(installation, () => postgresContents(client));
  await client.query('drop table artifacts');

  await expectAllToGoOn(await installation.serve(), world, before, { hasWorkspaces: true });
});

test("the first release's export opens whole in a new instance, and its work goes on", async () => {
  const world = await startSurroundings();
  const [original, fresh] = [testInstallation(world.env), testInstallation(world.env)];
  const before = await killInMidFlight(original, world);
  const file = join(original.dir, 'export.jsonl.gz');
  expect(await oldCli(original, ['export', file])).toMatchObject({ exitCode: 0 });

  expect(await fresh.json(['restore', file])).toMatchObject({ tasks: before.tasks.length });
  await expectAllToGoOn(await fresh.serve(), world, before, { hasWorkspaces: false });
});

async function expectFailedUpgradeToChangeNothing(installation, read) {
  const contents = await read();
  const { exitCode, stderr } = await installation.cli(['serve', '--port', '0']);
  expect({ failed: exitCode > 0, stderr }).toEqual({
    failed: true,
    stderr: expect.stringMatching(/artifacts.* exists/),
  });
  expect(await read()).toEqual(contents);
}

const sorted = (rows) => rows.map((row) => JSON.stringify(row)).sort();

function sqliteContents(path) {
  const db = new (loadSqlite())(path, { readonly: true });
  const schema = db.prepare('select type, name, sql from sqlite_master order by name').all();
  const tables = schema.filter(({ type }) => type === 'table');
  const rows = tables.map(({ name }) => [name, sorted(db.prepare(`select * from "${name}"`).all())]);
  db.close();
  return { schema, rows: Object.fromEntries(rows) };
}

async function postgresContents(client) {
  const { rows: schema } = await client.query(`select table_name, column_name from information_schema.columns
    where table_schema = current_schema() order by 1, 2`);
  const rows = {};
  for (const name of new Set(schema.map(({ table_name }) => table_name))) {
    rows[name] = sorted((await client.query(`select * from "${name}"`)).rows);
  }
  return { schema, rows };
}

async function expectAllToGoOn(service, { repo, merging, runs, merge }, before, { hasWorkspaces }) {
  const { issues, pull } = before;
  const request = requester(service);
  const tasks = async () => (await service.client.listTasks({ limit: 100 })).tasks;
  const titled = async (title) => (await tasks()).filter((task) => task.title === title);
  const settled = (path, expected) => expect.poll(() => request('GET', path), SOON).toMatchObject(expected);
  const unfinished = async () => (await tasks()).filter(({ finishedAt }) => finishedAt === null);
  const idle = () => expect.poll(unfinished, SOON).toEqual([]);
  onTestFinished(async ({ task }) => {
    if (task.result.state === 'fail')
      console.log(
        service.stderr
          .split('\n')
          .filter((line) => !line.includes('"level":"info"'))
          .join('\n'),
      );
  });

  // What had ended reads as it did, and no log has lost a line.
  const ended = before.tasks.filter(({ finishedAt }) => finishedAt !== null);
  const endedNow = (await tasks()).filter(({ id }) => ended.some((task) => task.id === id));
  expect(endedNow).toMatchObject(ended);
  expect(JSON.stringify(before.logs)).toContain('Worked on failed.');
  for (const [id, entries] of Object.entries(before.logs)) {
    expect((await request('GET', `/tasks/${id}/logs`)).entries.slice(0, entries.length)).toEqual(entries);
  }

  // Asked for while the pull request's killed follow-up is still to be replaced.
  const retry = await request('POST', `/tasks/${(await titled('draft'))[0].id}/retry`);

  // What needed nobody ends by itself.
  await settled('/goals/1', { status: 'done', roundCount: 2, messages: [{ round: 2 }] });
  await settled('/plans/2', { status: 'review', issues: [{ key: 'cart' }, { key: 'till' }] });
  await settled('/agent-runs/2', { state: 'completed' });
  for (const title of ['queued', 'limited', 'interrupted', 'proving', 'publishing', 'running', 'judged', 'unopened']) {
    await expect.poll(() => repo.labels(issues[title]), { ...SOON, message: title }).toContain('AI-done');
  }
  await idle();

  // The tasks on one pull request's branch take turns, so the retry came after those that were there first.
  const followUps = (await tasks()).filter(({ jobType }) => jobType === 'processPullRequestComment');
  const retriedAt = Date.parse((await request('GET', `/tasks/${retry.id}`)).startedAt);
  expect.soft(followUps.map(({ finishedAt }) => Date.parse(finishedAt) <= retriedAt)).toEqual([true, true, true]);

  // What waited for a person goes on when one acts.
  await request('POST', `/tasks/${(await titled('failed'))[0].id}/retry`);
  await request('POST', '/agent-runs/1/approve');
  await repo.comment(pull, 'Change it. Then:afterwards');
  await merge((await titled('cart'))[0].pullRequest.number);
  await settled('/plans/1', { issues: [{ state: 'merged' }, { state: 'review' }] });
  await merge((await titled('till'))[0].pullRequest.number);
  await settled('/plans/1', { status: 'done' });
  await settled('/agent-runs/1', { state: 'completed' });
  await expect.poll(() => runs.new, SOON).toContain('afterwards');
  await idle();

  // Its pull request shows that the forge was polled again after all the rest.
  issues.fresh = await repo.createIssue({ title: 'fresh', body: 'Job:fresh', labels: ['AI'] });
  const stateLabels = async (number) => (await repo.labels(number)).filter((label) => label.startsWith('AI-'));
  for (const [title, number] of Object.entries(issues)) {
    await expect.poll(() => stateLabels(number), { ...SOON, message: title }).toEqual(['AI-done']);
  }
  await idle();

  // Each agent run that was owed happened once, and no other. Work that was being proved or published needs none.
  const resumed = ['interrupted', 'amended', 'round-2', 'quality-9', 'score-7', 'score-8', 'limited'];
  const queued = ['queued', 'queuedbehind', 'planner', 'report'];
  const following = ['score-3', 'score-9', 'draft', 'failed', 'previewed', 'afterwards', 'till', 'fresh'];
  const agentRuns = runs.new.filter((name) => name !== 'checks');
  expect.soft(agentRuns.sort()).toEqual([...resumed, ...queued, ...following].sort());

  // Every new task replaces one that was killed, or is the next step of something.
  const added = (await tasks()).filter(({ id }) => !before.tasks.some((task) => task.id === id));
  const onIssues = added.filter(({ jobType }) => jobType === 'processGitHubIssue');
  expect
    .soft(onIssues.map(({ title }) => title).sort())
    .toEqual(['draft', 'failed', 'fresh', 'interrupted', 'proving', 'running', 'till']);
  expect.soft(added.filter(({ state }) => state !== 'completed')).toEqual([]);

  // One pull request each, with the work of both releases in it.
  const pulls = await repo.pulls();
  const opened = [...Object.keys(issues), 'cart', 'till', 'house'];
  const heads = {};
  for (const title of opened) {
    const numbers = new Set((await titled(title)).flatMap(({ pullRequest }) => pullRequest?.number ?? []));
    expect([title, numbers.size]).toEqual([title, 1]);
    heads[title] = pulls.find(({ number }) => numbers.has(number)).head.sha;
  }
  expect.soft(pulls).toHaveLength(opened.length);
  const limitedRuns = [...runs.old, ...runs.new].filter((name) => name === 'limited').length;
  // An export has saved work, but not the workspace of a run that was killed.
  const killedRun = hasWorkspaces ? 'run\nrun\n' : 'run\n';
  for (const [title, path, content] of [
    ['done', 'done', 'run\n'],
    ['draft', 'draft', 'run\nrun\n'],
    ['draft', 'broken', null],
    ['draft', 'amended', killedRun],
    ['draft', 'queuedbehind', 'run\n'],
    ['draft', 'afterwards', 'run\n'],
    ['failed', 'failed', 'run\nrun\n'],
    ['limited', 'limited', 'run\n'.repeat(limitedRuns)],
    ['interrupted', 'interrupted', killedRun],
    ['queued', 'queued', 'run\n'],
    ['proving', 'proving', 'run\n'],
    ['publishing', 'publishing', 'run\n'],
    ['unopened', 'entry', 'quality 5\n'],
    ['house', 'house', `round 1\n${hasWorkspaces ? 'round 2\n' : ''}round 2\nred\n`],
    ['decided', 'entry', 'quality 2\n'],
    ['judged', 'entry', 'quality 8\n'],
    ['running', 'entry', 'quality 9\n'],
  ]) {
    expect.soft(await repo.readFile(path, heads[title]), `${path} of ${title}`).toBe(content);
  }

  // The first release's comments were edited, not posted again. Each entrant, retry, request and round has its own.
  const races = ['decided', 'unopened', 'judged', 'running'];
  const ours = async (number) =>
    (await repo.comments(number)).map(({ body }) => body).filter((body) => body.includes('<!-- pullwright:'));
  const saying = (...texts) => texts.map((text) => expect.stringContaining(text));
  for (const [title, number] of Object.entries(issues)) {
    const earlier = races.includes(title) ? ['/pull/'] : ({ failed: ['**Failed.**'], draft: ['/pull/'] }[title] ?? []);
    await expect.poll(() => ours(number), { ...SOON, message: title }).toEqual(saying(...earlier, '/pull/'));
  }
  await expect.poll(() => ours(pull), SOON).toEqual(saying('**Done.**', '**Done.**', '**Done.**'));
  const goal = await request('GET', '/goals/1');
  expect(await ours(goal.pullRequest.number)).toEqual(saying('Round 1.', 'Round 2.'));

  // What the forge had refused is made up for.
  await expect.poll(() => merging.readFile('merged'), SOON).toBe('');
  await expect.poll(() => merging.labels(1), SOON).toContain('AI-done');
  await expect.poll(() => merging.comments(1), SOON).toMatchObject([{ body: expect.stringContaining('/pull/2') }]);

  const { items } = await request('GET', '/work-items?limit=100');
  const open = items.filter(({ state }) => state !== 'done' && state !== 'merged');
  expect(open).toMatchObject([{ kind: 'plan', title: 'Another shop', reason: 'approval' }]);
  expect(service.stderr).not.toMatch(/"level":"(error|fatal)"|A scheduled job failed/);
}
