import { spawnSync } from 'node:child_process';
import { mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { faultyProxy } from '../features/issues/intake/parts.js';
import { watch } from '../features/pull-requests/bench.js';
import { BASE_IMAGE, testEngine } from '../support/docker.js';
import { git, makeRepository } from '../support/git.js';
import { giteaMissing, startGitea } from '../support/gitea.js';
import { testInstance } from '../support/instance.js';
import { testService } from '../support/service.js';
import { tempDir } from '../support/temp.js';

const titles = async (pw) => (await pw.inbox.list({ limit: 100 })).map(({ title }) => title);
const states = async (pw) => [...new Set((await pw.tasks.list({ limit: 100 })).map(({ state }) => state))].sort();

describe.skipIf(giteaMissing)('on Gitea', () => {
  let gitea;
  beforeAll(async () => {
    gitea = await startGitea();
  });
  afterAll(() => gitea?.stop());

  async function throughProxy() {
    const [proxy, repo] = [await faultyProxy(gitea.url), await gitea.createRepo({ files: { 'a.txt': 'a\n' } })];
    const pw = await watch(gitea, { ...repo, url: repo.fullName }, { GITEA_URL: proxy.url });
    return { proxy, repo, pw };
  }

  test('fifty queued tasks wait for an expired token, after one notice, and all go on', async () => {
    const { proxy, repo, pw } = await throughProxy();
    await pw.stopWorker();
    for (let count = 0; count < 50; count++) await pw.start(repo.fullName, { command: 'echo It is fine.' });
    proxy.fault = () => ({ status: 401 });
    pw.startWorker();
    pw.startScheduler();
    await expect.poll(() => states(pw)).toEqual(['waiting']);
    expect(await titles(pw)).toEqual(['Work waits for the connection to gitea']);

    proxy.fault = () => undefined;
    await expect.poll(() => states(pw)).toEqual(['completed']);
  });

  test('a renamed repository is followed, with the saved work', async () => {
    const { repo, pw } = await throughProxy();
    const failed = await pw.run(repo.fullName, {
      command: 'if [ -e half ]; then touch rest; else touch half; exit 1; fi',
    });
    await repo.api('PATCH', '', { name: 'renamed' });
    const retried = await pw.retry(failed.id);
    expect(retried).toMatchObject({ error: null, pullRequest: { url: expect.stringContaining('/renamed/') } });
    expect(await gitea.maintainer.api('GET', `/repos/${repo.fullName.split('/')[0]}/renamed/pulls/1.diff`)).toMatch(
      /half.*rest/s,
    );
    expect(await titles(pw)).not.toContainEqual(expect.stringContaining('waits'));
  });

  test('a base branch that is deleted in mid-run is named, and the work is kept', async () => {
    const { proxy, repo, pw } = await throughProxy();
    await repo.commit({ 'b.txt': 'b\n' }, { newBranch: 'release' });
    proxy.fault = async (line) => {
      if (!line.endsWith('git-receive-pack')) return;
      proxy.fault = () => undefined;
      await repo.api('DELETE', '/branches/release');
    };
    const task = await pw.run(repo.fullName, { command: 'touch work', baseBranch: 'release' });
    expect(task).toMatchObject({ state: 'failed', error: expect.stringContaining('release') });
    expect(task.error).not.toMatch(/token/i);
    expect(await repo.branches()).toContain(task.branch);
  });

  test('an idle poll costs no more with many open issues and pull requests', async () => {
    const { proxy, repo, pw } = await throughProxy();
    async function idleRequests() {
      await pw.poll();
      proxy.requests.length = 0;
      await pw.poll();
      return proxy.requests.length;
    }
    const whenEmpty = await idleRequests();
    for (let count = 0; count < 120; count++) await repo.createIssue({ labels: ['bug'] });
    await repo.commit({ 'a.txt': 'changed\n' }, { newBranch: 'work' });
    for (let count = 0; count < 51; count++) {
      await repo.api('POST', '/branches', { old_branch_name: 'work', new_branch_name: `work-${count}` });
      await repo.createPull(`work-${count}`);
    }
    // Recent changes are listed again for two minutes, in case the forge lags.
    const realNow = Date.now;
    const later = vi.spyOn(Date, 'now').mockImplementation(() => realNow() + 130_000);
    onTestFinished(() => later.mockRestore());
    await expect.poll(async () => (await idleRequests()) > whenEmpty && proxy.requests).toBe(false);
  });
});

describe('with Docker', () => {
  const engine = testEngine();

  test('tasks wait while the engine is away, after one notice, and go on when it is back', async () => {
    const socket = join(tempDir(), 'docker.sock');
    const pw = await testInstance(
      { DOCKER_HOST: `unix://${socket}`, PROPR_SANDBOX: 'docker', AGENT_DOCKER_IMAGE: BASE_IMAGE },
      { concurrency: 2 },
    );
    const connect = () => symlinkSync(engine.env.DOCKER_HOST.replace('unix://', ''), socket);
    const repo = makeRepository();
    connect();
    expect(await pw.run(repo, { command: 'touch work' })).toMatchObject({ error: null });
    await pw.stopWorker();
    for (let count = 0; count < 6; count++) await pw.start(repo, { command: 'touch work' });

    rmSync(socket);
    pw.startWorker();
    await expect.poll(() => titles(pw)).toContain('A worker cannot start sandboxes');
    expect(await states(pw)).not.toContain('failed');
    connect();
    await expect.poll(() => states(pw)).toEqual(['completed']);
    expect((await titles(pw)).filter((title) => title.includes('worker'))).toHaveLength(1);
  });
});

test('a task that meets a disk with no byte free waits for room', async ({ skip }) => {
  const disk = join(tempDir(), 'disk');
  mkdirSync(disk);
  if (spawnSync('mount', ['-t', 'tmpfs', '-o', 'size=64m,mode=755', 'tmpfs', disk]).status !== 0)
    skip('This user cannot mount a tmpfs');
  onTestFinished(() => void spawnSync('umount', ['--lazy', disk]));
  const pw = await testInstance({ PROPR_DATA_DIR: join(disk, 'data'), MIN_FREE_DISK_MB: '1', LOG_LEVEL: 'silent' });
  const repo = makeRepository();
  const filler = join(disk, 'filler');
  const mirror = pw.git.mirror.bind(pw.git);
  const filled = new Promise((resolve) => {
    // The first use of the mirror is in the preparation, after the worker has found room.
    pw.git.mirror = (...args) => {
      pw.git.mirror = mirror;
      resolve(spawnSync('dd', ['if=/dev/zero', `of=${filler}`, 'bs=64k']));
      return mirror(...args);
    };
  });
  const id = await pw.start(repo, { command: 'touch work' });
  await filled;
  await sleep(3000);
  expect((await pw.tasks.get(id)).error).toBeNull();

  rmSync(filler);
  const task = await pw.until(id);
  expect(task).toMatchObject({ state: 'completed', error: null });
  expect(git(repo, 'diff', '--name-only', 'main', task.commit)).toBe('work');
});

test('a service that was frozen for longer than its sandbox waits goes on with the task', async () => {
  const [service, repo] = [await testService({ TASK_STATE_RECONCILIATION_ORPHAN_GRACE_MS: '2000' }), makeRepository()];
  const command = 'if [ -e half ]; then touch rest; else touch half; echo started; sleep 600; fi';
  await service.client.addAgent({ alias: 'shell', type: 'command', command, default: true });
  const { repository } = await service.client.addRepository({ source: repo });
  const { id } = await service.client.submitTask({ repository: repository.id, instruction: 'Work' });
  await expect.poll(async () => (await service.cli(['task', 'logs', id])).stdout).toContain('started');

  service.process.kill('SIGSTOP');
  onTestFinished(() => void service.process.kill('SIGCONT'));
  // A sandbox ends itself after 30 seconds without its worker.
  await sleep(40_000);
  service.process.kill('SIGCONT');

  const newest = async () => (await service.client.listTasks({})).tasks[0];
  await expect.poll(newest).toMatchObject({ state: 'completed', error: null });
  expect(git(repo, 'diff', '--name-only', 'main', (await newest()).commit)).toBe('half\nrest');
});
