import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { git, makeRepository } from '../support/git.js';
import { Installation, type TestService } from '../support/service.js';

const installation = new Installation();
const repository = join(installation.home, 'shop');
let service: TestService;

beforeAll(async () => {
  makeRepository(undefined, { dir: repository });
  service = await installation.serve();
  await service.json(['repo', 'add', 'shop']);
});
afterAll(() => installation.dispose());

const addAgent = (alias: string, command: string) => service.client.addAgent({ alias, type: 'command', command });

test('a relative folder is resolved where the command runs', async () => {
  expect(await service.json(['repo', 'list'])).toMatchObject([{ name: repository, forge: 'local' }]);
  const other = makeRepository();
  await service.client.addRepository({ source: other });
  expect((await service.cli(['repo', 'remove', '.'], { cwd: other })).exitCode).toBe(0);
  expect((await service.client.listRepositories({})).repositories).toHaveLength(1);
});

test('repo set changes only what is named', async () => {
  const set = (...args: string[]) => service.json(['repo', 'set', 'shop', ...args]);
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
  expect((await service.cli(['repo', 'set', 'shop', '--remove-forward', 'bd'])).exitCode).toBe(2);
  expect(await set('--remove-forward', 'db')).toMatchObject({ portForwards: [], allowedHosts: ['b.example.com'] });
});

test('secrets reach the agent as they were given, and are never shown', async () => {
  const envFile = join(installation.home, 'agent.env');
  writeFileSync(envFile, '\ufeffFROM_FILE="file-secret-123"\r\n\r\nDROPPED=dropped-secret\r\n');
  const command =
    'for v in "$FROM_FILE" "$FROM_SHELL" "$INLINE" "$REPO_KEY" "$DROPPED"; do printf %s "$v" | wc -c; done > sizes';
  const add = ['agent', 'add', 'sizer', '--type', 'command', '--command', command, '--env-from', envFile];
  const printed = [
    await service.cli([...add, '--env', 'FROM_SHELL'], { env: { FROM_SHELL: 'shell-secret-1234' } }),
    await service.cli(['agent', 'update', 'sizer', '--env', 'INLINE=a=inline-secret-12', '--remove-env', 'DROPPED']),
    await service.cli(['repo', 'secret', 'set', 'shop', 'REPO_KEY', '--for-agent'], { input: 'repo-secret-1\r\n' }),
    await service.cli(['repo', 'secret', 'list', 'shop', '--json']),
    await service.cli(['agent', 'list', '--json']),
  ];
  for (const { exitCode, stdout, stderr } of printed) {
    expect([exitCode, stderr]).toEqual([0, '']);
    expect(stdout).not.toContain('-secret-');
  }
  const task = await service.json(['task', 'create', 'shop', 'Measure', '--agent', 'sizer', '--wait']);
  expect(git(repository, 'show', `${task.commit}:sizes`).split('\n')).toEqual(['15', '17', '18', '13', '0']);

  await expect(service.client.removeRepositorySecret({ repository, name: 'REPO_KYE' })).rejects.toMatchObject({
    code: 'not_found',
  });
  await service.json(['repo', 'secret', 'remove', 'shop', 'REPO_KEY']);
  expect(await service.client.listRepositorySecrets({ repository })).toEqual({ secrets: [] });
});

test("an agent's models, provider and fallback can be set and cleared", async () => {
  await addAgent('spare', 'true');
  const options = ['--models', 'big-1=big,small-1', '--model', 'big-1', '--fallback', 'spare', '--provider-key-stdin'];
  const add = ['agent', 'add', 'local', '--type', 'claude', '--provider-url', 'http://127.0.0.1:9/', ...options];
  const kept = { supportedModels: ['big-1', 'small-1'], modelCustomLabels: { 'big-1': 'big' }, defaultModel: 'big-1' };
  expect(await service.json(add, { input: 'provider-key-123\n' })).toMatchObject({
    ...kept,
    providerKey: '[REDACTED]',
    fallbackAgent: 'spare',
  });
  expect(await service.json(['agent', 'update', 'local', '--fallback', '', '--disable'])).toMatchObject({
    ...kept,
    providerKey: '[REDACTED]',
    fallbackAgent: null,
    enabled: false,
  });
  expect(await service.json(['agent', 'remove', 'local'])).toEqual({ removed: 'local' });
});

test('a task is followed, stopped and retried from its saved files', async () => {
  await addAgent('slow', 'test -e started && exit 0; touch started; printf "\\a\\033[2Jworking\\n"; sleep 600');
  const { id } = await service.json(['task', 'create', 'shop', '-', '--agent', 'slow'], { input: 'Take long\r\nMore' });
  const follower = service.cli(['task', 'logs', id, '--follow']);
  let followed = '';
  follower.stdout.on('data', (chunk) => {
    followed += chunk;
  });
  await expect.poll(() => followed).toMatch(/^working$/m);

  const stopped = { id, title: 'Take long', state: 'cancelled', terminalReason: 'cancelled_by_user' };
  expect(await service.json(['task', 'stop', id])).toMatchObject(stopped);
  expect((await follower).exitCode).toBe(0);
  expect(await service.json(['task', 'list', '--state', 'Cancelled', '--repo', 'shop'])).toMatchObject([stopped]);
  expect(await service.json(['task', 'logs', id])).toContainEqual(
    expect.objectContaining({ kind: 'text', text: expect.stringContaining('\x1b[2Jworking') }),
  );

  const retried = await service.json(['task', 'retry', id, '--max-cost', '2.50', '--wait']);
  expect(retried).toMatchObject({ replacesTaskId: id, budgetUsd: 2.5 });
  expect(git(repository, 'ls-tree', '--name-only', retried.commit)).toContain('started');
  expect(await service.json(['task', 'get', retried.id])).toEqual(
    (await service.api('GET', `/api/tasks/${retried.id}`)).body,
  );
});

test('a failure reaches the exit status and the inbox', async () => {
  await addAgent('broken', 'exit 7');
  const { exitCode, stdout } = await service.cli(['task', 'create', 'shop', 'Break', '--agent', 'broken', '--wait']);
  expect(exitCode).toBe(1);
  const taskId = stdout.match(/^Task +(\S+)/)?.[1];
  await expect.poll(() => service.json(['inbox', '--unread'])).toContainEqual(expect.objectContaining({ taskId }));
  expect((await service.cli(['inbox', '--mark-read'])).stdout).toContain(`Task ${taskId}`);
  expect((await service.client.listInbox({ unreadOnly: true })).items).toEqual([]);
});

test('a setting is stored, refused or returned to its default', async () => {
  const key = 'daily_max_cost_usd';
  expect(await service.json(['setting', 'update', key, '40'])).toMatchObject({ value: 40, source: 'stored' });
  expect(await service.cli(['setting', 'update', key, 'lots'])).toMatchObject({
    exitCode: 2,
    stderr: `error: ${key} cannot be "lots"; set it to a number of at least 0.`,
  });
  expect(await service.json(['setting', 'reset', key])).toMatchObject({ value: 100, source: 'default' });
});

test('a reader that leaves early causes no error', async () => {
  const listing = service.cli(['setting', 'list']);
  listing.stdout.destroy();
  expect(await listing).toMatchObject({ exitCode: 0, stderr: '' });
});

test('PROPR_API_URL and PROPR_API_TOKEN work without the data directory', async () => {
  const env = { PROPR_DATA_DIR: undefined, PROPR_API_URL: `${service.url}/` };
  expect(await service.cli(['repo', 'list'], { env })).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('PROPR_API_TOKEN'),
  });
  const { stdout } = await service.cli(['repo', 'list'], { env: { ...env, PROPR_API_TOKEN: service.token } });
  expect(stdout).toContain(repository);
});
