import { once } from 'node:events';
import { createServer, request } from 'node:http';
import type { AddressInfo } from 'node:net';
import { afterAll, beforeAll, onTestFinished } from 'vitest';
import { pollRepository } from '../../../../src/app/intake/topics.js';
import { openInstance } from '../../../../src/app/service/instance.js';
import { Environment } from '../../../../src/platform/config/index.js';
import { type Gitea, startGitea } from '../../../support/gitea.js';
import { runDue, runNow } from '../../../support/scheduled.js';
import { tempDir } from '../../../support/temp.js';

/** The service's parts, with no worker: a test moves tasks on by hand. The same `dataDir` again is a second process. */
export async function openParts(
  variables: Record<string, string> = {},
  { dataDir = tempDir(), leaseMs = 600_000 } = {},
) {
  const environment = new Environment({
    ...{ PATH: process.env.PATH, HOME: dataDir, PROPR_DATA_DIR: dataDir, LOG_LEVEL: 'silent' },
    TASK_STATE_RECONCILIATION_ORPHAN_GRACE_MS: String(leaseMs),
    ...variables,
  });
  const instance = await openInstance(environment);
  const runners = [];
  onTestFinished(async () => {
    await Promise.all(runners.map((runner) => runner.stop()));
    await instance.close();
  });
  const { accounts, tasks, repos, git, intake } = instance;
  if ((await accounts.list()).length === 0) {
    const models = { supportedModels: ['small', 'large'], defaultModel: 'small' };
    await accounts.add({ alias: 'coder', type: 'command', command: 'true', ...models });
  }
  /** With no pause before a write that has failed. */
  async function flush() {
    await instance.db.updateTable('outbox').set({ due_at: 0 }).execute();
    await runDue(instance, 'reconcile');
    await runNow(instance, 'outbox');
  }

  return {
    ...instance,
    job: instance.jobTypes.find(({ name }) => name === 'processGitHubIssue'),
    flush,
    probe: () => runNow(instance, 'probe'),
    startScheduler: (topics = instance.topics.common) => void runners.push(instance.scheduler.start(topics)),
    watch: async (source: string) => (await intake.addRepository(source, { backfill: false })).repository,
    /** One poll of every repository, and the writes that follow from it. */
    async poll() {
      await runDue(instance, 'reconcile');
      for (const repository of await repos.list()) await pollRepository(instance, repository);
      await flush();
    },
    /** Oldest first. */
    all: async () => (await tasks.list({})).reverse(),
    /** Takes the oldest queued task, as a worker does. */
    async claim() {
      const lease = await instance.leases.next();
      if (!lease) throw new Error('No task is ready.');
      await lease.advance('running', 'Running');
      return lease;
    },
    async context(taskId: string) {
      const task = await tasks.get(taskId);
      const repository = await repos.get(task.repositoryId);
      const forge = repos.forge(repository);
      return {
        task,
        repository,
        forge,
        tracker: repos.tracker(repository),
        mirror: git.mirror(repository.id, forge.remote),
        record: async () => {},
      };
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
