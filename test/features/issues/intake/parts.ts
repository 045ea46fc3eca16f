import { once } from 'node:events';
import { createServer, request } from 'node:http';
import type { AddressInfo } from 'node:net';
import { afterAll, beforeAll, onTestFinished } from 'vitest';
import { createForges } from '../../../../src/adapters/forges/index.js';
import { createGit } from '../../../../src/adapters/git/index.js';
import { createIntake } from '../../../../src/app/service/intake.js';
import { pollRepository } from '../../../../src/app/service/poller.js';
import { createAccounts } from '../../../../src/domain/agent-accounts/index.js';
import { createInbox } from '../../../../src/domain/inbox/index.js';
import { createRepos } from '../../../../src/domain/repositories/index.js';
import { Settings } from '../../../../src/domain/settings/index.js';
import { People } from '../../../../src/engine/intake/index.js';
import { createOutbox } from '../../../../src/engine/outbox/index.js';
import { createInProcessQueue } from '../../../../src/engine/queue/index.js';
import { taskUrlOf } from '../../../../src/engine/reports/index.js';
import { Claims, createTasks, Replacements, TaskWriter } from '../../../../src/engine/tasks/index.js';
import { issueJob } from '../../../../src/features/issues/index.js';
import { Environment } from '../../../../src/platform/config/index.js';
import { createRedactor, openVault } from '../../../../src/platform/secrets/index.js';
import { type Gitea, startGitea } from '../../../support/gitea.js';
import { silentLogger as logger, testDatabase } from '../../../support/store.js';
import { tempDir } from '../../../support/temp.js';

/** The service's parts, with no worker: a test moves tasks on by hand. The same `dataDir` again is a second process. */
export async function openParts(
  variables: Record<string, string> = {},
  { dataDir = tempDir(), leaseMs = 15_000 } = {},
) {
  const environment = new Environment({ PATH: process.env.PATH, HOME: dataDir, PROPR_DATA_DIR: dataDir, ...variables });
  const db = await testDatabase(dataDir);
  const redactor = createRedactor();
  const vault = await openVault({ db, environment });
  const forges = createForges({ environment, logger, onSecret: (secret) => redactor.add(secret) });
  const repos = createRepos({ db, vault, forges });
  const accounts = createAccounts({ db, vault, environment, logger, hasProgram: async () => false });
  if ((await accounts.list()).length === 0) {
    const models = { supportedModels: ['small', 'large'], defaultModel: 'small' };
    await accounts.add({ alias: 'coder', type: 'command', command: 'true', ...models });
  }
  const inbox = createInbox({ db, redactor });
  const writer = new TaskWriter(createInProcessQueue(), redactor);
  const tasks = createTasks({ db, writer });
  const outbox = createOutbox({ db, repos, inbox, redactor, logger, leaseMs, backoffMs: 1 });
  const people = new People(environment);
  const job = issueJob({ db, tasks, outbox, redactor, people, taskUrl: taskUrlOf(environment) });
  writer.onChange(job.announce);
  const git = createGit({ environment, logger });
  const settings = new Settings(db, environment);
  const shared = { db, logger, tasks, repos, forges, accounts, outbox, inbox, git, settings, redactor, vault };
  const intake = createIntake({ ...shared, environment });
  onTestFinished(async () => {
    await intake.stop();
    await outbox.stop();
  });
  const claims = new Claims(db, writer, { workerId: 'test', leaseMs: 600_000, reservedOnly: false });

  return {
    ...shared,
    dataDir,
    redactor,
    intake,
    job,
    replacements: new Replacements(db, writer),
    watch: async (source: string) => (await intake.addRepository(source, { backfill: false })).repository,
    /** One poll of every repository, and the writes that follow from it. */
    async poll() {
      const parts = { ...shared, people, triggers: ['AI', 'propr'] };
      for (const repository of await repos.list()) await pollRepository(parts, repository);
      await outbox.flush();
    },
    /** Oldest first. */
    all: async () => (await tasks.list({})).reverse(),
    /** Takes the oldest queued task, as a worker does. */
    async claim() {
      const lease = await claims.next();
      if (!lease) throw new Error('No task is ready.');
      await lease.advance('running', 'Running');
      return lease;
    },
    async context(taskId: string) {
      const task = await tasks.get(taskId);
      const repository = await repos.get(task.repositoryId);
      const forge = repos.forge(repository);
      return { task, repository, forge, mirror: git.mirror(repository.id, forge.remote), record: async () => {} };
    },
  };
}

type Fault = { status: number; headers?: Record<string, string> } | 'lose the answer' | undefined;

/** Stands before a forge, notes each request as `METHOD path`, and fails those that `fault` picks. */
export async function faultyProxy(target: string) {
  const proxy = { url: '', requests: [] as string[], fault: (_request: string): Fault | Promise<Fault> => undefined };
  const server = createServer(async (incoming, response) => {
    const line = `${incoming.method} ${incoming.url?.split('?')[0]}`;
    proxy.requests.push(line);
    const fault = await proxy.fault(line);
    if (typeof fault === 'object') {
      response.writeHead(fault.status, { 'content-type': 'application/json', ...fault.headers });
      return void response.end('{"message":"Scripted fault"}');
    }
    const forwarded = request(
      target + incoming.url,
      { method: incoming.method, headers: incoming.headers },
      (answer) => {
        if (fault) return void response.destroy();
        answer.pipe(response.writeHead(answer.statusCode ?? 502, answer.headers));
      },
    );
    incoming.pipe(forwarded.on('error', () => response.destroy()));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  proxy.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return proxy;
}

/** One Gitea for the enclosing `describe`. `setUp` gives a test its own watched repository and parts. */
export function withGitea() {
  let gitea: Gitea;
  beforeAll(async () => {
    gitea = await startGitea();
  });
  afterAll(() => gitea?.stop());
  return async function setUp(variables: Record<string, string> = {}, { watch = true, ...options } = {}) {
    const repo = await gitea.createRepo({ files: {}, ...options });
    const proxy = await faultyProxy(gitea.url);
    const env = { ...gitea.env, GITEA_URL: proxy.url, ...variables };
    const parts = await openParts(env);
    if (watch) await parts.watch(repo.fullName);
    const reapply = async (number: number, label = 'AI') => {
      await repo.unlabel(number, label);
      await repo.label(number, label);
    };
    const bodies = async (number: number): Promise<string[]> => (await repo.comments(number)).map(({ body }) => body);
    const another = (leaseMs?: number) => openParts(env, { dataDir: parts.dataDir, leaseMs });
    return { ...parts, gitea, repo, proxy, env, reapply, bodies, another };
  };
}
