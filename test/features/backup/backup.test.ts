import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Writable } from 'node:stream';
import { gunzipSync, gzipSync } from 'node:zlib';
import { sql } from 'kysely';
import { expect, onTestFinished, test } from 'vitest';
import { restore } from '../../../src/app/service/index.js';
import { resetQueue } from '../../../src/app/service/reset-queue.js';
import { createClient, OWNER_ID, selectionOf } from '../../../src/contract/index.js';
import { writeProgress } from '../../../src/engine/tasks/index.js';
import { allTables, exportedTables } from '../../../src/features/backup/contents.js';
import { announcePresence, exportToFile, exportToStream, resetFully } from '../../../src/features/backup/index.js';
import { withDatabase } from '../../../src/features/backup/store.js';
import { Environment } from '../../../src/platform/config/index.js';
import { migrations } from '../../../src/platform/database/schema.js';
import { openVault } from '../../../src/platform/secrets/index.js';
import { startApi } from '../../support/api.js';
import { git, makeRepository, writeFiles } from '../../support/git.js';
import { needsPostgres, startPostgres } from '../../support/postgres.js';
import { tempDir } from '../../support/temp.js';

const NETWORK = { mode: 'open', allow: [], instanceAllow: [] };
const SECRET = 'backup-sentinel-secret';
const AWKWARD = 'Notes \u2028 "quoted" \r 🐈';
const refusal = (code, text) => ({ code, message: expect.stringContaining(text) });
const placeIn = (dir, env = {}) => new Environment({ HOME: dir, PROPR_DATA_DIR: join(dir, 'data'), ...env });
const textOf = (file) => gunzipSync(readFileSync(file)).toString();

const checksummed = (text) =>
  text.replace(/(?<="sha256":")\w+/, createHash('sha256').update(text.replace(/.*\n$/, '')).digest('hex'));

/** As a first start leaves it. */
async function startedIn(dir, env = {}) {
  const environment = placeIn(dir, env);
  await withDatabase(environment, (db) => openVault({ db, environment }));
  return environment;
}

const dump = (environment) =>
  withDatabase(environment, async (db) => {
    const tables = {};
    for (const table of exportedTables) {
      const rows = await db.selectFrom(table).selectAll().execute();
      // The owner's last sign-in is forgotten on purpose.
      tables[table] = rows.map((row) => JSON.stringify({ ...row, signed_in_at: undefined })).sort();
    }
    return tables;
  });

const setSetting = (db, key) => db.insertInto('settings').values({ key, value: '1' }).execute();

/** A stopped instance with a failed task's saved work, a sealed task, and one secret of each kind. */
async function usedInstance() {
  const dir = tempDir();
  const api = await startApi({ ANTHROPIC_API_KEY: 'dummy-key' }, { worker: true, beside: dir });
  const { accounts, repos, settings, db, vault } = api.instance;
  const repository = await repos.add(makeRepository(), { watched: true });
  const command = 'if [ -e half ]; then echo rest > rest; else echo half > half; exit 1; fi';
  await accounts.add({ alias: 'script', type: 'command', command, envVars: { KEY: `${SECRET}-agent` } });
  await accounts.add({ alias: 'claude', type: 'claude' });
  await settings.update('daily_max_cost_usd', 7.5);
  await vault.put(db, 'a-later-kind-of-secret', 'key', `${SECRET}-later`);
  const { id } = await api.owner.submitTask({ repository: repository.id, instruction: AWKWARD, agent: 'script' });
  const failed = await api.ended(id);
  const { token } = await api.invite();
  await api.stop();

  const idle = await startApi({ ANTHROPIC_API_KEY: 'dummy-key' }, { beside: dir });
  const admin = await idle.instance.extensions.administer(OWNER_ID);
  const skillDir = tempDir();
  writeFiles(skillDir, { 'SKILL.md': '---\nname: review\ndescription: Review code\n---\nLook closely.\n' });
  const skill = await admin.importArchive(execFileSync('tar', ['czf', '-', '-C', skillDir, 'SKILL.md']), null);
  const server = {
    kind: 'https',
    name: 'wiki',
    url: 'https://mcp.example.com/',
    tools: ['lookup'],
    capability: 'read',
  };
  const first = await idle.owner.createExtensionProfile({
    name: 'Docs',
    servers: [server],
    skills: [{ id: skill.id, digest: skill.digest }],
  });
  const profile = await admin.replaceSecret(first.profileId, 1, 'wiki', `${SECRET}-mcp`);
  const sealed = await idle.owner.submitTask({
    repository: repository.id,
    instruction: 'Look it up',
    agent: 'claude',
    extensionProfile: selectionOf(profile),
  });
  await idle.instance.extensions
    .forLaunch(await idle.instance.tasks.get(sealed.id))
    .then((launch) => launch.open({ network: NETWORK, redactor: idle.instance.redactor, folder: tempDir() }))
    .then((open) => open.admit());
  return { dir, idle, repository, failed, sealed, profile, tokens: [token, api.token] };
}

/** With a migration that this release lacks, which rewrites rows, adds one and renames a column. */
async function restoreInLaterRelease(file, environment) {
  migrations.later = async ({ db }) => {
    await sql`update settings set key = 'later:' || key`.execute(db);
    await sql`alter table audit_events rename column actor to who`.execute(db);
    await sql`insert into audit_events (at, member_id, who, action, details) values (1, '', 'later', '', '')`.execute(
      db,
    );
  };
  onTestFinished(() => void delete migrations.later);
  await restore(environment, file, { overwrite: true });
  const { settings, audit_events } = await dump(environment);
  expect(new Set(settings.map((row) => JSON.parse(row).key.split(':')[0]))).toEqual(new Set(['later']));
  expect(audit_events.length).toBeGreaterThan(1);
  expect(audit_events.filter((row) => row.includes('"who":"later"'))).toHaveLength(1);
}

test('every table is either exported or left out, and an exported one has no binary column', async () => {
  const tables = await withDatabase(placeIn(tempDir()), (db) => db.introspection.getTables());
  // SQLite keeps a full-text table in several of its own.
  const ours = tables.filter(({ name }) => !name.startsWith('search_text_'));
  expect(ours.map(({ name }) => name).sort(), 'class it in src/backup/contents.ts').toEqual([...allTables].sort());
  const exported = ours.filter(({ name }) => exportedTables.includes(name)).flatMap(({ columns }) => columns);
  expect(exported.filter(({ dataType }) => /blob/i.test(dataType))).toEqual([]);
});

test('after export, reset and restore everything is back, and no old token, seal or grant works', async () => {
  const { dir, idle, repository, failed, sealed, profile, tokens } = await usedInstance();
  const { environment, dataDir } = idle.instance;
  const file = join(tempDir(), 'backup.jsonl.gz');
  const presence = announcePresence(idle.instance);
  const [{ token_hash }] = await idle.instance.db.selectFrom('extension_run_grants').selectAll().execute();
  const hashes = await idle.instance.db.selectFrom('credentials').select('hash').execute();

  expect(await exportToFile(environment, file)).toMatchObject({
    tasks: 2,
    leftOut: ["agents' keys and variables", "MCP servers' tokens"],
  });
  expect(statSync(file).mode & 0o777).toBe(0o600);
  for (const secret of [SECRET, token_hash, ...tokens, ...hashes.map(({ hash }) => hash)]) {
    expect(textOf(file)).not.toContain(secret);
  }
  await expect(exportToFile(environment, file)).rejects.toMatchObject(refusal('conflict', '--overwrite'));
  await expect(resetFully(environment)).rejects.toMatchObject(refusal('conflict', 'is running'));
  await expect(restore(environment, file, { overwrite: true })).rejects.toMatchObject(refusal('conflict', 'running'));
  const before = await dump(environment);

  expect(await resetQueue(environment)).toEqual([sealed.id]);
  expect((await idle.owner.listTasks({})).tasks.map(({ state }) => state)).toEqual(['cancelled', 'failed']);
  await presence.stop();
  await idle.stop();
  await expect(restore(environment, file)).rejects.toMatchObject(refusal('conflict', '--overwrite'));
  expect(await resetFully(environment)).toEqual([]);
  expect(existsSync(dataDir)).toBe(false);

  await restore(environment, file);
  expect(await dump(environment)).toEqual(before);
  const api = await startApi({}, { beside: dir });
  const { extensions, tasks, accounts, db } = api.instance;
  for (const token of tokens) {
    await expect(createClient({ url: api.url, token }).listTasks({})).rejects.toMatchObject({
      code: 'unauthenticated',
    });
  }
  expect(await db.selectFrom('extension_run_grants').selectAll().execute()).toEqual([]);
  expect(await extensions.forLaunch(await tasks.get(sealed.id))).toBeNull();
  expect(await (await extensions.administer(OWNER_ID)).history(profile.profileId)).toHaveLength(2);
  expect((await accounts.list()).find(({ alias }) => alias === 'script').envVars).toEqual({});
  expect(await api.owner.getTask({ id: failed.id })).toEqual(failed);
  await tasks.cancel(sealed.id, 'cancelled_by_user');
  await api.stop();

  const working = await startApi({}, { worker: true, beside: dir });
  onTestFinished(working.stop);
  const { commit, error } = await working.ended((await working.owner.retryTask({ id: failed.id })).id);
  expect(error).toBeNull();
  expect(git(repository.source, 'diff', '--name-only', 'main', commit).trim()).toBe('half\nrest');
});

test('an export is one snapshot, and writers go on while it waits for its reader', async () => {
  const environment = await startedIn(tempDir());
  const chunks = [];
  await withDatabase(environment, async (db) => {
    const slow = new Writable({
      write(chunk, _, done) {
        chunks.push(chunk);
        setImmediate(done);
      },
    });
    await setSetting(db, 'before');
    let writing: Promise<unknown>;
    await exportToStream(environment, () => {
      writing = setSetting(db, 'meanwhile');
      return slow;
    });
    await writing;
    expect(await db.selectFrom('settings').select('key').execute()).toHaveLength(2);
  });
  expect(
    gunzipSync(Buffer.concat(chunks))
      .toString()
      .match(/before|meanwhile/g),
  ).toEqual(['before']);
});

test("a damaged, mixed or foreign export changes nothing, and an instance's own replaces it when asked", async () => {
  const dir = tempDir();
  const [mine, other] = [placeIn(dir), placeIn(tempDir())];
  const [file, bad] = [join(dir, 'good.gz'), join(dir, 'bad.gz')];
  await expect(exportToFile(mine, file)).rejects.toMatchObject(refusal('not_found', 'no instance'));
  for (const place of [mine, other]) await withDatabase(place, (db) => setSetting(db, 'first'));
  await expect(exportToFile(mine, file)).rejects.toMatchObject(refusal('not_found', 'no instance'));
  await startedIn(dir);
  execFileSync('mkfifo', [join(dir, 'pipe')]);
  symlinkSync(file, join(dir, 'link'));
  for (const name of ['pipe', 'link', 'data']) {
    const replacing = exportToFile(mine, join(dir, name), { overwrite: true });
    await expect(replacing).rejects.toMatchObject(refusal('invalid_input', 'not a plain file'));
  }
  await expect(exportToFile(mine, join(dir, 'no/x'))).rejects.toMatchObject(refusal('invalid_input', 'written'));
  const { instanceId } = await exportToFile(mine, file);
  await withDatabase(mine, (db) => setSetting(db, 'second'));
  const before = await dump(mine);

  const text = textOf(file);
  const foreign = { instance_id: 'other', profile_id: 'p', revision: 1, definition: '{}', actor_id: 'a', saved_at: 1 };
  const foreignLine = JSON.stringify({ is: 'row', table: 'extension_profile_revisions', row: foreign });
  for (const [content, problem] of [
    [text, 'gzip it again'],
    [gzipSync(''), 'no header'],
    [readFileSync(file).subarray(0, -6), 'not a whole'],
    [gzipSync(text.replace(/.*"settings".*\n/, '')), 'changed after the export'],
    [gzipSync(text.replace('first', 'edited')), 'changed after the export'],
    [gzipSync(text.replace('"counters":{', '"counters":{"tasks":9')), 'changed after the export'],
    [gzipSync(text.replace(/.*"is":"end".*\n/, '')), 'end is missing'],
    [gzipSync(text.replace('"settings"', '"credentials"')), 'line 3'],
    [gzipSync(checksummed(text.replace('"value"', '"other"'))), 'nothing was changed'],
    [gzipSync(checksummed(text.replace(`"id":"${instanceId}"`, '"id":"other"'))), 'identity'],
    [gzipSync(checksummed(text.replace(/.*"settings".*/, foreignLine))), 'another instance'],
    [gzipSync(text.replace('create-vault', 'create-future')), 'a newer Pullwright'],
  ]) {
    writeFileSync(bad, content);
    await expect(restore(mine, bad, { overwrite: true })).rejects.toMatchObject(refusal('invalid_input', problem));
  }
  await expect(restore(mine, join(dir, 'none'))).rejects.toMatchObject(refusal('invalid_input', 'check the path'));
  await expect(restore(other, file, { overwrite: true })).rejects.toMatchObject(refusal('conflict', instanceId));
  expect(await dump(mine)).toEqual(before);

  await restore(mine, file, { overwrite: true });
  expect((await dump(mine)).settings).toEqual([expect.stringContaining('first')]);
});

test.for([{}, { SESSION_SECRET: 'its own' }])(
  "a key in the caller's shell does not become the root (%j)",
  async (env) => {
    const [dir, file] = [tempDir(), join(tempDir(), 'backup.gz')];
    const service = await startedIn(dir, env);
    const shell = placeIn(dir, { ...env, SYSTEM_TASK_SECRET: 'of another program' });
    const root = () => withDatabase(service, (db) => db.selectFrom('vault_root').selectAll().execute());
    const before = await root();
    await exportToFile(shell, file);
    await resetQueue(shell);
    await restore(shell, file, { overwrite: true });
    expect(await root()).toEqual(before);
  },
);

test('an export of an earlier release is migrated, and no restored or reset run acts unasked', async () => {
  const [dir, file] = [tempDir(), join(tempDir(), 'backup.gz')];
  const from = await startedIn(tempDir());
  await withDatabase(from, async (db) => {
    await setSetting(db, 'old');
    await db.insertInto('audit_events').values({ at: 1, member_id: '', actor: '', action: '', details: '' }).execute();
    const run = { automation_id: 1, owner_id: OWNER_ID, name: '', autonomy: 'auto', trigger: 'api', created_at: 1 };
    const runs = ['report_ready', 'acting', 'deferred'].map((state) => ({ ...run, state, correlation_id: state }));
    await db.insertInto('automation_runs').values(runs).execute();
    await db.updateTable('automation_runs').set({ due_at: 1 }).where('state', '!=', 'acting').execute();
  });
  await exportToFile(from, file);
  const to = placeIn(dir);
  const runs = async () => (await dump(to)).automation_runs.map((row) => JSON.parse(row));
  await restoreInLaterRelease(file, to);
  expect(await runs()).toMatchObject([
    { state: 'awaiting_approval', due_at: null },
    { state: 'cancelled' },
    { state: 'deferred', due_at: 1 },
  ]);
  await resetQueue(to);
  expect(await runs()).toMatchObject([{ state: 'awaiting_approval' }, {}, { state: 'cancelled', due_at: null }]);
});

test('saved work of several pieces comes back whole, but not work that is held for a secret', async () => {
  const [from, to] = [placeIn(tempDir()), placeIn(tempDir())];
  const bundle = Buffer.alloc(3 * 2 ** 20 + 7, 'abcde');
  await withDatabase(from, async (db) => {
    const vault = await openVault({ db, environment: from });
    await vault.put(db, 'saved-work', 'large', bundle);
    await vault.put(db, 'saved-work', 'held', SECRET);
    await writeProgress(db, 'held', 'repository', { heldForSecret: true });
  });
  const file = join(tempDir(), 'backup.gz');
  await exportToFile(from, file);
  await restore(to, file);
  const work = await withDatabase(to, async (db) => (await openVault({ db, environment: to })).list(db, 'saved-work'));
  expect([[...work.keys()], work.get('large').equals(bundle)]).toEqual([['large'], true]);
});

test('a full reset removes only what we made, follows no link, and needs no root key', async () => {
  const [dir, sockets, outside] = [tempDir(), tempDir(), tempDir()];
  const environment = await startedIn(dir, { PROPR_EGRESS_SOCKET_DIR: sockets });
  const { instanceId } = await exportToFile(environment, join(dir, 'backup.gz'));
  const mirror = `git/${'a'.repeat(24)}`;
  const theirs = {
    '.env': 'A=1',
    'git/project/a.c': '',
    'sample/notes.md': '',
    'homes/mia/todo': '',
    'agent-credentials/of-propr/auth.json': '',
  };
  const logins = { 'agent-credentials/saved/auth.json': '', 'agent-credentials/codex/auth.json': '' };
  await withDatabase(environment, (db) =>
    db.insertInto('agent_accounts').values({ id: 'saved', position: 0, settings: '{}' }).execute(),
  );
  writeFiles(environment.dataDir, { ...theirs, ...logins, [`${mirror}/HEAD`]: '', 'root.key': 'another key' });
  writeFiles(outside, { precious: '' });
  symlinkSync(outside, join(environment.dataDir, mirror, 'link'));
  for (const id of [instanceId, 'another']) mkdirSync(join(sockets, 'extensions', id), { recursive: true });

  expect(await resetFully(environment)).toEqual(['.env', 'agent-credentials', 'git', 'homes', 'sample']);
  expect(readdirSync(join(environment.dataDir, 'agent-credentials'))).toEqual(['of-propr']);
  expect(Object.keys(theirs).filter((path) => !existsSync(join(environment.dataDir, path)))).toEqual([]);
  expect(readdirSync(join(environment.dataDir, 'git'))).toEqual(['project']);
  expect([readdirSync(outside), readdirSync(join(sockets, 'extensions'))]).toEqual([['precious'], ['another']]);
});

test('an instance moves from SQLite to PostgreSQL and back, and no id is given out twice', async (context) => {
  needsPostgres(context);
  const [postgres, { idle, repository, failed, sealed }] = await Promise.all([startPostgres(), usedInstance()]);
  onTestFinished(postgres.stop);
  const { environment, db, tasks } = idle.instance;
  await tasks.cancel(sealed.id, 'cancelled_by_user');
  await db.transaction().execute(async (trx) => {
    for (let number = 0; number < 250; number++) await tasks.record(failed.id, 'note', { number }, trx);
  });
  const gone = await db.deleteFrom('inbox').returning('id').execute();
  await idle.stop();
  const [dir, file] = [tempDir(), join(tempDir(), 'backup.gz')];
  const moved = placeIn(dir, { DATABASE_URL: postgres.url });
  await exportToFile(environment, file);
  await restore(moved, file);
  expect(await dump(moved)).toEqual(await dump(environment));

  const api = await startApi({ DATABASE_URL: postgres.url }, { worker: true, beside: dir });
  const { commit, error } = await api.ended((await api.owner.retryTask({ id: failed.id })).id);
  expect(error).toBeNull();
  expect(git(repository.source, 'diff', '--name-only', 'main', commit).trim()).toBe('half\nrest');
  const [notice] = await api.instance.inbox.list({ limit: 1 });
  expect(notice.id).toBeGreaterThan(Math.max(...gone.map(({ id }) => id)));
  await api.stop();

  const back = placeIn(tempDir());
  await exportToFile(moved, file, { overwrite: true });
  await restore(back, file);
  expect(await dump(back)).toEqual(await dump(moved));
  await restoreInLaterRelease(file, moved);

  const another = placeIn(tempDir(), { DATABASE_URL: postgres.url });
  await withDatabase(placeIn(another.home), (db) => setSetting(db, 'its own'));
  await expect(resetFully(another)).rejects.toMatchObject(refusal('conflict', 'another instance'));
  await resetFully(moved);
  expect((await dump(moved)).tasks).toEqual([]);
  await expect(exportToFile(moved, `${file}.new`)).rejects.toMatchObject(refusal('not_found', 'PostgreSQL at'));
});
