import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { git, makeRepository } from '../../support/git.js';
import { Browser, openEvents } from '../../support/http.js';
import { Installation, type TestService } from '../../support/service.js';
import { commandsOf } from './in-process.js';

const installation = new Installation();
const { cli, json } = commandsOf(installation);
const repository = join(installation.home, 'shop');
let service: TestService;

beforeAll(async () => {
  makeRepository(undefined, { dir: repository });
  service = await installation.serve();
  await json(['repo', 'add', 'shop']);
});
afterAll(() => installation.dispose());

const addAgent = (alias: string, command: string) => service.client.addAgent({ alias, type: 'command', command });

test('a relative folder is resolved where the command runs', async () => {
  expect(await json(['repo', 'list'])).toMatchObject([{ name: repository, forge: 'local' }]);
  const other = makeRepository();
  await service.client.addRepository({ source: other });
  expect((await cli(['repo', 'remove', '.'], { cwd: other })).exitCode).toBe(0);
  expect((await service.client.listRepositories({})).repositories).toHaveLength(1);
});

test('repo set changes only what is named', async () => {
  const set = (...args: string[]) => json(['repo', 'set', 'shop', ...args]);
  await set(
    '--image',
    'acme/agent',
    '--forward',
    'db=5432:[::1]:15432',
    '--allow-host',
    'a.example.com, b.example.com',
  );
  expect(await set('--remove-host', 'A.example.com', '--no-image')).toMatchObject({
    image: null,
    portForwards: [{ name: 'db', port: 5432, targetHost: '::1', targetPort: 15432 }],
    allowedHosts: ['b.example.com'],
  });
  expect((await cli(['repo', 'set', 'shop', '--remove-forward', 'bd'])).exitCode).toBe(2);
  expect(await set('--remove-forward', 'db')).toMatchObject({ portForwards: [], allowedHosts: ['b.example.com'] });
});

test('secrets reach the agent as they were given, and are never shown', async () => {
  const envFile = join(installation.home, 'agent.env');
  writeFileSync(envFile, '\ufeffFROM_FILE="file-secret-123"\r\n\r\nDROPPED=dropped-secret\r\n');
  const command =
    'for v in "$FROM_FILE" "$FROM_SHELL" "$INLINE" "$REPO_KEY" "$DROPPED"; do printf %s "$v" | wc -c; done > sizes';
  const add = ['agent', 'add', 'sizer', '--type', 'command', '--command', command, '--env-from', envFile];
  const printed = [
    await cli([...add, '--env', 'FROM_SHELL'], { env: { FROM_SHELL: 'shell-secret-1234' } }),
    await cli(['agent', 'update', 'sizer', '--env', 'INLINE=a=inline-secret-12', '--remove-env', 'DROPPED']),
    await cli(['repo', 'secret', 'set', 'shop', 'REPO_KEY', '--for-agent'], { input: 'repo-secret-1\r\n' }),
    await cli(['repo', 'secret', 'list', 'shop', '--json']),
    await cli(['agent', 'list', '--json']),
  ];
  for (const { exitCode, stdout, stderr } of printed) {
    expect([exitCode, stderr]).toEqual([0, '']);
    expect(stdout).not.toContain('-secret-');
  }
  const task = await json(['task', 'create', 'shop', 'Measure', '--agent', 'sizer', '--wait']);
  expect(git(repository, 'show', `${task.commit}:sizes`).split('\n')).toEqual(['15', '17', '18', '13', '0']);

  await expect(service.client.removeRepositorySecret({ repository, name: 'REPO_KYE' })).rejects.toMatchObject({
    code: 'not_found',
  });
  await json(['repo', 'secret', 'remove', 'shop', 'REPO_KEY']);
  expect(await service.client.listRepositorySecrets({ repository })).toEqual({ secrets: [] });
});

test("an agent's models, provider and fallback can be set and cleared", async () => {
  await addAgent('spare', 'true');
  const options = ['--models', 'big-1=big,small-1', '--model', 'big-1', '--fallback', 'spare', '--provider-key-stdin'];
  const add = ['agent', 'add', 'local', '--type', 'claude', '--provider-url', 'http://127.0.0.1:9/', ...options];
  const kept = { supportedModels: ['big-1', 'small-1'], modelCustomLabels: { 'big-1': 'big' }, defaultModel: 'big-1' };
  expect(await json(add, { input: 'provider-key-123\n' })).toMatchObject({
    ...kept,
    providerKey: '[REDACTED]',
    fallbackAgent: 'spare',
  });
  expect(await json(['agent', 'update', 'local', '--fallback', '', '--disable'])).toMatchObject({
    ...kept,
    providerKey: '[REDACTED]',
    fallbackAgent: null,
    enabled: false,
  });
  expect(await json(['agent', 'remove', 'local'])).toEqual({ removed: 'local' });
});

test('a task is followed, stopped and retried from its saved files', async () => {
  await addAgent('slow', 'test -e started && exit 0; touch started; printf "\\a\\033[2Jworking\\n"; sleep 600');
  const { id } = await json(['task', 'create', 'shop', '-', '--agent', 'slow'], { input: 'Take long\r\nMore' });
  const follower = service.cli(['task', 'logs', id, '--follow']);
  let followed = '';
  follower.stdout.on('data', (chunk) => {
    followed += chunk;
  });
  await expect.poll(() => followed).toMatch(/^working$/m);

  const stopped = { id, title: 'Take long', state: 'cancelled', terminalReason: 'cancelled_by_user' };
  expect(await json(['task', 'stop', id])).toMatchObject(stopped);
  expect((await follower).exitCode).toBe(0);
  expect(await json(['task', 'list', '--state', 'Cancelled', '--repo', 'shop'])).toMatchObject([stopped]);
  expect(await json(['task', 'logs', id])).toContainEqual(
    expect.objectContaining({ kind: 'text', text: expect.stringContaining('\x1b[2Jworking') }),
  );

  const retried = await json(['task', 'retry', id, '--max-cost', '2.50', '--wait']);
  expect(retried).toMatchObject({ replacesTaskId: id, budgetUsd: 2.5 });
  expect(git(repository, 'ls-tree', '--name-only', retried.commit)).toContain('started');
  expect(await json(['task', 'get', retried.id])).toEqual((await service.api('GET', `/api/tasks/${retried.id}`)).body);
});

test('a failure reaches the exit status and the inbox', async () => {
  await addAgent('broken', 'exit 7');
  const { exitCode, stdout } = await cli(['task', 'create', 'shop', 'Break', '--agent', 'broken', '--wait']);
  expect(exitCode).toBe(1);
  const taskId = stdout.match(/^Task +(\S+)/)?.[1];
  await expect.poll(() => json(['inbox', '--unread'])).toContainEqual(expect.objectContaining({ taskId }));
  expect((await cli(['inbox', '--mark-read'])).stdout).toContain(`Task ${taskId}`);
  expect((await service.client.listInbox({ unreadOnly: true })).items).toEqual([]);
});

test('a setting is stored, refused or returned to its default', async () => {
  const key = 'daily_max_cost_usd';
  expect(await json(['setting', 'update', key, '40'])).toMatchObject({ value: 40, source: 'stored' });
  expect(await cli(['setting', 'update', key, 'lots'])).toMatchObject({
    exitCode: 2,
    stderr: `error: The field "${key}" cannot be "lots"; set it to a number of at least 0.`,
  });
  expect(await json(['setting', 'reset', key])).toMatchObject({ value: 100, source: 'default' });
});

test('a reader that leaves early causes no error', async () => {
  const listing = service.cli(['setting', 'list']);
  listing.stdout.destroy();
  expect(await listing).toMatchObject({ exitCode: 0, stderr: '' });
});

test('PROPR_API_URL and PROPR_API_TOKEN work without the data directory', async () => {
  const env = { PROPR_DATA_DIR: undefined, PROPR_API_URL: `${service.url}/` };
  expect(await cli(['repo', 'list'], { env })).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('PROPR_API_TOKEN'),
  });
  const { stdout } = await cli(['repo', 'list'], { env: { ...env, PROPR_API_TOKEN: service.token } });
  expect(stdout).toContain(repository);
});

test('an invited member reads a change, and loses it with the repository', async () => {
  await addAgent('writer', 'echo note > note.txt');
  const task = await json(['task', 'create', 'shop', 'Write\na note', '--agent', 'writer', '--wait']);
  const browser = new Browser(service.url);
  await browser.redeem((await cli(['member', 'invite', 'Mia', '--repo', 'shop'])).stdout);
  const env = { PROPR_API_TOKEN: (await browser.call('POST', '/api/tokens', { name: 'laptop' })).body.secret };
  const asMia = (...args: string[]) => cli(args, { env });

  expect((await asMia('task', 'diff', task.id.slice(0, 8))).stdout).toMatch(/^diff --git.*\n\+/s);
  expect((await asMia('task', 'instruction', task.id)).stdout).toBe('Write\na note');
  expect((await asMia('status')).stdout).toContain('0 running, 0 waiting, 0 queued. Spent today: $0.00 + unmetered.');
  expect(await asMia('audit')).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('ask an administrator') });
  const { revision: _, ...mia } = await json(['member', 'update', 'mia', '--repo', '']);
  expect(await json(['task', 'list'], { env })).toEqual([]);
  expect((await new Browser(service.url).redeem((await cli(['sign-in', 'mia'])).stdout)).body).toEqual(mia);
  expect(await json(['member', 'remove', 'mia'])).toEqual({ removed: mia.id });
  const allowed = await json(['task', 'allow', task.id, 'api.example.com', '--for-repo']);
  expect(allowed.events.at(-1).type).toBe('network.approved');
});

test('a token, an OAuth client and the inbox webhook are stored and withdrawn', async () => {
  const { id, secret } = await json(['token', 'create', 'laptop', '--read-only']);
  expect(await json(['token', 'list'], { env: { PROPR_API_TOKEN: secret } })).toMatchObject([{ id, readOnly: true }]);
  await json(['token', 'revoke', id]);
  expect((await cli(['token', 'list'], { env: { PROPR_API_TOKEN: secret } })).exitCode).toBe(2);

  const connect = ['forge', 'connect', 'gitea', '--url', service.url, '--client-id', 'ours'];
  expect(await json(connect, { input: 'the-client-secret\r\n' })).toMatchObject({ signIn: 'stored' });
  expect(await json(['forge', 'disconnect', 'gitea'])).toMatchObject({ signIn: null });

  const { stdout } = await cli(['inbox-webhook', 'set', '--format', 'slack'], { input: `${service.url}/hush\n` });
  expect(stdout).toBe(`Inbox items from info up go to 127.0.0.1:${service.port}, as slack.`);
  expect(await json(['inbox-webhook', 'remove'])).toMatchObject({ host: null });
});

test('a stop ends the event streams; the token outlasts it, and commands find the new port', async () => {
  const stream = await openEvents(`${service.url}/api/events`, service.token);
  const { stdout, exitCode } = await service.stop();
  await stream.ended;
  expect([exitCode, stdout]).toEqual([0, expect.stringContaining(`within an hour: ${service.url}/sign-in#`)]);

  const second = await service.restart();
  expect(second.token).toBe(service.token);
  expect(await second.json(['repo', 'list'])).toHaveLength(1);
  expect(service.stderr + second.stderr).not.toContain(service.token);
});
