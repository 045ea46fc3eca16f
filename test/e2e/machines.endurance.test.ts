import { expect, onTestFinished, test } from 'vitest';
import { git, makeRepository, writeFiles } from '../support/git.js';
import { eventsOf } from '../support/instance.js';
import { startModelServer } from '../support/model-server.js';
import { needsPostgres, startPostgres } from '../support/postgres.js';
import { needsRedis, startRedis } from '../support/redis.js';
import { testInstallation } from '../support/service.js';

const HALF_THEN_HANG = 'if [ -f half ]; then touch rest; else touch half; echo working; sleep 600; fi';
const claudeAiOauth = { accessToken: 'access-token-1', refreshToken: 'refresh-token-1', expiresAt: 9e12 };
const LOGIN = { '.claude/.credentials.json': JSON.stringify({ claudeAiOauth }) };

/** A `serve` that runs no task, and workers, each with a home and a data directory of its own. */
async function cluster(context) {
  needsPostgres(context);
  needsRedis(context);
  const [postgres, redis] = await Promise.all([startPostgres(), startRedis()]);
  onTestFinished(async () => void (await Promise.all([postgres.stop(), redis.stop()])));
  const env = {
    DATABASE_URL: postgres.url,
    REDIS_URL: redis.url,
    PROPR_CREDENTIAL_ENCRYPTION_KEY: 'one key for every machine of the test',
    TASK_STATE_RECONCILIATION_INTERVAL_MS: '200',
    TASK_STATE_RECONCILIATION_ORPHAN_GRACE_MS: '4000',
    WORK_SAVE_INTERVAL_MS: '200',
  };
  async function worker(more = {}, homeFiles = {}) {
    const machine = testInstallation({ ...env, ...more });
    writeFiles(machine.home, homeFiles);
    const process = machine.cli(['worker']);
    let log = '';
    process.stderr.on('data', (text) => (log += text));
    await expect.poll(() => log).toContain('Started');
    return { kill: () => process.kill('SIGKILL'), log: () => log };
  }
  // It has no sandbox to look for CLIs in, and a login that no task can use.
  const noEngine = { PROPR_SANDBOX: 'docker', DOCKER_HOST: 'unix:///dev/null' };
  const frontMachine = testInstallation({ ...env, ...noEngine, WORKER_CONCURRENCY: '0' });
  writeFiles(frontMachine.home, LOGIN);
  const front = await frontMachine.serve();
  const repository = makeRepository();
  await front.json(['repo', 'add', repository]);
  const submit = async (agent: string) =>
    (await front.json(['task', 'create', repository, 'Work', '--agent', agent])).id;
  return { front, worker, repository, submit, postgres, redis };
}

test('machines that share no disk act as one instance', async (context) => {
  const { front, worker, repository, submit, postgres, redis } = await cluster(context);
  await front.json(['agent', 'add', 'half', '--type', 'command', '--command', HALF_THEN_HANG]);
  const logOf = async (id: string) => (await front.client.readTaskLog({ id })).entries.map(({ text }) => text).join('');

  // A lost machine: its replacement goes on from the files that were saved while the agent worked.
  const doomed = await worker();
  const lost = await submit('half');
  await expect.poll(() => logOf(lost)).toContain('working');
  await front.waitForTask(lost, (task) => eventsOf(task, 'work.checkpoint').length > 0);
  doomed.kill();
  const model = await startModelServer([{ text: 'Nothing to do' }]);
  onTestFinished(() => model.close());
  const withKey = await worker({ ANTHROPIC_API_KEY: model.key, ANTHROPIC_BASE_URL: model.url });
  const { replacedByTaskId } = await front.waitForTask(lost, (task) => task.replacedByTaskId !== null);
  const replacement = await front.waitForTask(replacedByTaskId);
  expect(git(repository, 'diff', '--name-only', 'main', replacement.branch)).toBe('half\nrest');

  // The front knows the agents by what the workers have.
  const problemOf = async (name: string) =>
    (await front.client.listAgentChoices({})).agents.find(({ alias }) => alias === name)?.problem;
  await expect.poll(() => problemOf('claude')).toBeNull();
  expect(await problemOf('codex')).toMatch(/^No worker has a key or a login for codex/);
  expect((await front.client.diagnose({})).findings.filter(({ status }) => status === 'problem')).toEqual([]);
  await expect(front.client.runSample({})).rejects.toThrow('runs no task');
  await expect(front.client.startAgentLogin({ agentId: 'claude' })).rejects.toThrow('runs no task');
  const onKey = await submit('claude');
  await expect.poll(withKey.log).toContain(onKey);
  await front.client.stopTask({ id: onKey });

  // A denial on one machine is seen live and approved on another.
  await front.json(['setting', 'update', 'agent_network_mode', 'restricted']);
  // Once it may be named, the host is refused for being loopback, so no request leaves the machine.
  const host = `localhost:${front.port}`;
  const ask = `until curl -s --noproxy '' http://${host}/health | grep -q loopback; do sleep 0.2; done; echo approved`;
  await front.json(['agent', 'add', 'asks', '--type', 'command', '--command', ask]);
  const asking = await submit('asks');
  const headers = { Authorization: `Bearer ${front.token}` };
  const stream = await fetch(`${front.url}/api/events?task=${asking}&lastEventId=0-0-0`, { headers });
  const live: string[] = [];
  const sink = new WritableStream({ write: (text) => void live.push(text) });
  stream.body
    .pipeThrough(new TextDecoderStream())
    .pipeTo(sink)
    .catch(() => {});
  await expect.poll(() => live.join('')).toContain('network.denied');
  await front.client.approveHost({ id: asking, host, scope: 'task' });
  await expect.poll(() => live.join('')).toMatch(/event: log\ndata: .*"text":"approved/);

  // A run outlives a restart of PostgreSQL and the loss of Redis, and is stopped from another machine.
  const running = await submit('half');
  await expect.poll(() => logOf(running)).toContain('working');
  await Promise.all([postgres.restart(), redis.stop()]);
  await front.json(['task', 'stop', running]);
  await expect.poll(withKey.log).toMatch(new RegExp(`${running}.*cancelled_by_user.*Task released`));

  // The worker with only the service's key leaves the task to the one with the agent's login.
  const withLogin = await worker({}, LOGIN);
  await front.json(['agent', 'add', 'claude', '--type', 'claude', '--env', `ANTHROPIC_BASE_URL=http://127.0.0.1:9`]);
  const onLogin = await submit('claude');
  await expect.poll(withLogin.log).toContain(onLogin);
  await front.json(['task', 'stop', onLogin]);
  expect(withKey.log()).not.toContain(onLogin);
}, 240_000);
