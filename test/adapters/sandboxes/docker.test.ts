import { readdirSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';

import { expect, onTestFinished, test } from 'vitest';
import which from 'which';
import { packagePath } from '../../../src/platform/config/index.js';
import { BASE_IMAGE, testEngine } from '../../support/docker.js';
import { git, makeRepository, writeFiles } from '../../support/git.js';
import { eventsOf, testInstance } from '../../support/instance.js';
import { startModelServer } from '../../support/model-server.js';
import { CLI_PATH, testInstallation } from '../../support/service.js';
import { tempDir } from '../../support/temp.js';
import { testBed } from './support.js';

const engine = testEngine();
const inDocker = (variables = {}) => ({ ...engine.env, PROPR_SANDBOX: 'docker', ...variables });
const INTERFACES = "awk -F: 'NR > 2 { print $1 }' /proc/net/dev | tr -d ' ' | sort";

test('a container has its limits and capabilities, no secret in its description, and reports an OOM kill', async () => {
  const limits = { AGENT_CONTAINER_MEMORY_LIMIT: '128m', AGENT_CONTAINER_CPU_LIMIT: '0.75' };
  const { start, hostHome, provider } = testBed(inDocker(limits));
  const proxies = { default: { httpsProxy: 'http://user:SENTINEL@proxy.test' } };
  writeFiles(hostHome, { '.docker/config.json': JSON.stringify({ proxies }) });
  const { sh, run } = await start();
  expect(await sh('echo $KEY; env | grep -ci proxy || true', { env: { KEY: 'SENTINEL' } })).toBe('SENTINEL\n0');

  const description = await engine.docker('inspect', await engine.docker('ps', '--quiet'));
  const [{ HostConfig, Name, Mounts }] = JSON.parse(description);
  expect(description).not.toContain('SENTINEL');
  expect(Name).toMatch(/^\/pullwright-docker-test-run-\w+$/);
  expect(HostConfig).toMatchObject({
    ...{ Memory: 2 ** 27, MemorySwap: 2 ** 27, NanoCpus: 0.75e9, PidsLimit: 512 },
    ...{ AutoRemove: true, Privileged: false, NetworkMode: 'none', SecurityOpt: ['no-new-privileges'] },
    CapDrop: ['ALL'],
  });
  expect(HostConfig.CapAdd.toSorted().join().replaceAll('CAP_', '')).toBe('CHOWN,SETGID,SETUID');
  const writable = Mounts.filter(({ RW }) => RW).map(({ Destination }) => Destination);
  expect(writable.toSorted()).toEqual(['/home/node', '/home/node/workspace', '/tmp', '/var/tmp']);

  expect(await run('tail /dev/zero')).toMatchObject({ outOfMemory: true });
  expect(await run('exit 137')).toMatchObject({ code: 137, outOfMemory: false });
  expect((await provider.diagnose())[1].detail).toContain('128 MiB of memory, 0.75 CPUs and 512 processes');
});

test('Claude Code does a task in a container, on a restricted network, and never holds the key', async () => {
  const look = `{ id -un; git log --format=%s; env; curl -sS https://denied.test/; } > /tmp/seen 2>&1`;
  const model = await startModelServer([{ run: `${look}; cat /tmp/seen; echo hi > a.txt` }, { say: 'Added a.txt.' }]);
  onTestFinished(model.close);
  const repo = makeRepository({ '.propr/workflow.yml': 'validation: [test -e /.dockerenv && grep hi a.txt]\n' });
  // The CLI is in the image, and not on this PATH.
  const installation = testInstallation({ ...engine.env, ...model.env, PATH: '/usr/bin:/bin' });

  const choices = ['--sandbox', 'docker', '--agent', 'claude', '--network', 'restricted'];
  const task = await installation.json(['run', '--repo', repo, ...choices, 'Add a.txt']);

  expect(task).toMatchObject({ state: 'completed', summary: 'Added a.txt.' });
  expect(git(repo, 'show', `${task.branch}:a.txt`)).toBe('hi');
  expect(JSON.stringify(eventsOf(task, 'network.restricted'))).toContain('denied.test');
  const { key, text } = model.requests.findLast(({ turn }) => turn === 1);
  expect(text).toMatch(/node\\nFirst commit\\n.*HTTPS_PROXY=http:\/\/127\.0\.0\.1:3128.*403/);
  expect([key, text.includes(model.key)]).toEqual([model.key, false]);
  expect(await engine.docker('ps', '--all', '--quiet')).toBe('');
  expect(readdirSync(join(installation.dataDir, 'sandboxes'))).toEqual([]);
});

test('tasks: out of memory is named, a stop removes the container, and only open mode gets the bridge', async () => {
  const limits = { AGENT_CONTAINER_MEMORY_LIMIT: '128m', AGENT_CONTAINER_NETWORK: 'bridge' };
  const { run, start, until, untilLogged, log, tasks } = await testInstance(inDocker(limits));
  const repo = makeRepository();

  const greedy = await run(repo, { command: `echo on $(${INTERFACES}).; tail /dev/zero` });
  expect(greedy).toMatchObject({ state: 'failed', error: expect.stringMatching(/out of memory; raise AGENT_CONT/) });
  expect(await log(greedy.id)).toContain('on eth0 lo.');

  const command = `echo on $(${INTERFACES}).; sleep 600`;
  const id = await start(repo, { command, overrides: { networkMode: 'restricted' } });
  await untilLogged(id, 'on lo.');
  await tasks.cancel(id, 'cancelled_by_user');
  expect((await until(id)).state).toBe('cancelled');
  await expect.poll(() => engine.docker('ps', '--all', '--quiet')).toBe('');
});

test('`image build` makes an image that a repository or an agent can be given, with no default image', async () => {
  const installation = testInstallation(inDocker());
  const build = (...args) => installation.cli(['image', 'build', '--base-image', 'pullwright/agent', ...args]);
  const without = [
    '--without',
    'claude,Codex,opencode,antigravity,vibe,gemini,qwen,copilot',
    '--build-arg',
    'PACKAGES=git curl',
  ];
  const built = await build('--tag', 'acme/agent', ...without);
  expect(built.exitCode, built.stderr).toBe(0);
  expect((await build('--without', 'emacs')).stderr).toMatch(/no agent "emacs"; choose among claude, codex/);
  expect((await build('--tag', 'Not A Name')).stderr).toContain("is not an image's name");

  const { repos, accounts, run } = await testInstance(inDocker({ AGENT_DOCKER_IMAGE: 'absent' }));
  const repo = makeRepository({ '.propr/workflow.yml': 'validation: [test -d /opt/agents]\n' });
  await accounts.add({ alias: 'own', type: 'claude', dockerImage: 'acme/agent' });
  expect(await accounts.route({ agent: 'own' })).toMatchObject({ agent: 'own' });
  await repos.update((await repos.add(repo, { watched: true })).id, { image: 'acme/agent' });
  const task = await run(repo, { command: 'ls -d /opt/agents > seen' });
  expect(task, task.error).toMatchObject({ state: 'completed' });
  expect(git(repo, 'show', `${task.branch}:seen`)).toBe('/opt/agents');
});

test('an image that is missing, misspelt or lacks Node or the CLI is refused with the remedy', async () => {
  const { provider, start, runFolders } = testBed(inDocker());
  const container = await engine.docker('create', BASE_IMAGE, 'true');
  await engine.docker('commit', '--change', 'ENV PATH=/usr/bin:/bin', container, 'no-node');
  await engine.docker('rm', container);

  const missing = /no image absent:1, .*; run "pullwright image build"/;
  await expect(provider.verify('absent:1')).rejects.toThrow(missing);
  await expect(provider.hasProgram('claude', 'absent:1')).rejects.toThrow(missing);
  await expect(provider.verify('--privileged')).rejects.toThrow("is not an image's name");
  await expect(provider.verify('no-node')).rejects.toThrow('lacks Node.js');
  await expect(start({ image: BASE_IMAGE, programs: ['claude'] })).rejects.toThrow('claude is not in the image');
  expect([runFolders(), await engine.docker('ps', '--all', '--quiet')]).toEqual([[], '']);
});

test('a worker in a container starts its sandboxes beside it, once it is told its paths on the host', async () => {
  const [data, sockets] = [tempDir(), tempDir()];
  const repo = makeRepository();
  const client = which.sync('docker', { path: '/usr/bin:/usr/local/bin' });
  const modules = realpathSync(packagePath('node_modules'));
  const volumes = [
    ...[`${data}:/worker/data`, `${sockets}:/worker/sockets`, `${repo}:/worker/repo`, `${client}:/usr/bin/docker:ro`],
    ...[`${engine.env.DOCKER_HOST.replace('unix://', '')}:/worker/engine.sock`, `${modules}:${modules}:ro`],
    `${dirname(packagePath('dist'))}:${dirname(packagePath('dist'))}:ro`,
  ];
  const worker = (variables) => {
    const own = { PROPR_DATA_DIR: '/worker/data', PROPR_EGRESS_SOCKET_DIR: '/worker/sockets' };
    const env = Object.entries({ ...inDocker(own), DOCKER_HOST: 'unix:///worker/engine.sock', ...variables });
    const command = 'git log --format=%s > log; curl -s -o /dev/null -w %{http_code} http://denied.test/ > door';
    return engine.docker(
      ...['run', '--rm', '--network=none', ...volumes.map((volume) => `--volume=${volume}`)],
      ...[...env.map(([name, value]) => `--env=${name}=${value}`), BASE_IMAGE, 'node', CLI_PATH],
      ...['run', '--repo', '/worker/repo', '--network', 'restricted', '--agent-command', command, '--json', 'Try'],
    );
  };

  await expect(worker({})).rejects.toMatchObject({ code: 2, stderr: expect.stringContaining('HOST_PROPR_DATA_DIR') });
  const { branch } = JSON.parse(await worker({ HOST_PROPR_DATA_DIR: data, HOST_PROPR_EGRESS_SOCKET_DIR: sockets }));
  expect(git(repo, 'show', `${branch}:log`, `${branch}:door`)).toBe('First commit\n403');
});
