import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { request } from 'undici';
import { afterAll, beforeAll, describe, test } from 'vitest';
import { loadSqlite } from '../../src/platform/database/sqlite-binding.js';
import { giteaMissing, startGitea } from '../support/gitea.js';
import { Installation } from '../support/service.js';

/** Each run adds a line, so the pull request shows which runs' files survived. */
const AGENT = 'echo run >> runs; curl -s localhost:9000/step/running';
const FILES = { '.propr/setup.sh': 'curl -s localhost:9000/step/prepared\n' };

let gitea;

/**
 * Stands between the service and Gitea. `meddle` sees each request, and may give a status to answer with,
 * `drop` to cut the connection before Gitea sees it, or `lose` to cut it after Gitea acted.
 */
async function startMeddler(meddle, afterLoss = async () => {}) {
  const server = createServer(async (incoming, response) => {
    const body = await buffer(incoming).catch(() => null);
    const verdict = body ? await meddle(`${incoming.method} ${incoming.url}`, body.toString()) : 'drop';
    if (typeof verdict === 'number')
      return response.writeHead(verdict, { 'retry-after': '1' }).end('{"message":"trouble"}');
    if (verdict === 'drop') return response.destroy();
    if (incoming.url.startsWith('/step/')) return response.end();
    const { 'transfer-encoding': _, connection: __, expect: ___, ...headers } = incoming.headers;
    const answer = await request(gitea.url + incoming.url, { method: incoming.method, headers, body });
    const content = await buffer(answer.body);
    if (verdict !== 'lose') return response.writeHead(answer.statusCode, answer.headers).end(content);
    await afterLoss();
    response.destroy();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return server;
}

async function setUp(onTestFinished, meddler) {
  const { port } = meddler.address();
  const installation = new Installation({
    ...gitea.env,
    GITEA_URL: `http://127.0.0.1:${port}`,
    GITHUB_USER_WHITELIST: 'maintainer',
    POLLING_INTERVAL_MS: '1000',
    TASK_STATE_RECONCILIATION_INTERVAL_MS: '500',
    TASK_STATE_RECONCILIATION_ORPHAN_GRACE_MS: '2000',
  });
  onTestFinished(async () => {
    await installation.dispose();
    meddler.closeAllConnections();
    meddler.close();
  });
  const [repo, service] = await Promise.all([gitea.createRepo({ files: FILES }), installation.serve()]);
  await service.api('POST', '/api/config/agents', {
    agents: [{ alias: 'sh', type: 'command', command: AGENT, default: true }],
  });
  const forward = `steps=9000:127.0.0.1:${port}`;
  await service.json(['repo', 'add', `http://127.0.0.1:${port}/${repo.fullName}`]);
  await service.json(['repo', 'set', repo.fullName, '--forward', forward]);
  return { installation, repo, service };
}

async function expectOneGoodResult(expect, repo, issue, runs) {
  await expect.poll(() => repo.labels(issue), { timeout: 100_000, interval: 600 }).toEqual(['AI', 'AI-done']);
  const pulls = await repo.pulls();
  expect(pulls).toHaveLength(1);
  expect(await repo.readFile('runs', pulls[0].head.ref)).toBe('run\n'.repeat(runs));
  expect(await repo.branches()).toHaveLength(2);
  const comments = async () => (await repo.comments(issue)).map((comment) => comment.body);
  await expect.poll(comments, { interval: 600 }).toEqual([expect.stringContaining(`/pulls/${pulls[0].number}`)]);
}

function isClaimed({ dataDir }) {
  const db = new (loadSqlite())(join(dataDir, 'pullwright.db'), { readonly: true });
  const claimed = db.prepare('select 1 from task_queue where lease_id is not null').get();
  db.close();
  return claimed !== undefined;
}

describe.skipIf(giteaMissing).concurrent('a labelled issue ends with one pull request and one status comment', () => {
  beforeAll(async () => {
    gitea = await startGitea();
  });
  afterAll(() => gitea?.stop());

  test.for([
    { step: 'claimed', at: /^GET .*\/issues\/1$/, verdict: 'drop', runs: 1 },
    { step: 'prepared', at: /step\/prepared/, verdict: 'drop', runs: 1 },
    { step: 'agent running', at: /step\/running/, verdict: 'drop', runs: 2 },
    { step: 'saved', at: /service=git-receive-pack/, verdict: 'drop', runs: 1 },
    { step: 'pushed', at: /^POST .*git-receive-pack/, verdict: 'lose', runs: 1 },
    { step: 'pull request opened', at: /^POST .*\/pulls$/, verdict: 'lose', runs: 1 },
    { step: 'comment posted', at: /^POST .*\/issues\/1\/comments$/, verdict: 'lose', runs: 1 },
  ])('when the service is killed at: $step', async ({ step, at, verdict, runs }, { expect, onTestFinished }) => {
    let armed = false;
    const [killed, commented] = [promiseWithResolve(), promiseWithResolve()];
    const kill = () => world.service.kill9().then(killed.resolve);
    const meddler = await startMeddler(async (line) => {
      // The comment is posted beside the run, which is held here so that the number of runs is known.
      if (armed && step === 'comment posted' && line.includes('step/prepared')) await commented.promise;
      if (!armed || !at.test(line) || (step === 'claimed' && !isClaimed(world.installation))) return null;
      armed = false;
      if (verdict === 'drop') await kill();
      return verdict;
    }, kill);
    const world = await setUp(onTestFinished, meddler);
    armed = true;
    const issue = await world.repo.createIssue({ labels: ['AI'] });
    await killed.promise;
    commented.resolve();
    await world.installation.serve();
    await expectOneGoodResult(expect, world.repo, issue, runs);
  });

  test.for([503, 429, 'lose'])(
    'when the forge meets each new request with: %s',
    async (verdict, { expect, onTestFinished }) => {
      let troubled = null;
      const meddler = await startMeddler(async (line) => {
        const kind = line.replace(/[0-9a-f]{40}|pullwright.*|\d+%2F.*/g, '');
        if (
          !troubled ||
          troubled.has(kind) ||
          line.includes('/step/') ||
          (verdict === 'lose' && line.startsWith('GET'))
        )
          return null;
        troubled.add(kind);
        return verdict;
      });
      const { repo } = await setUp(onTestFinished, meddler);
      troubled = new Set();
      await expectOneGoodResult(expect, repo, await repo.createIssue({ labels: ['AI'] }), 1);
      expect(troubled.size).toBeGreaterThan(4);
    },
  );

  test('unless it loses its worker twice, which is final and lists both attempts', async ({
    expect,
    onTestFinished,
  }) => {
    let killed = promiseWithResolve();
    const meddler = await startMeddler(async (line) => {
      if (line.includes('step/running')) await service.kill9().then(killed.resolve);
    });
    let { service, repo, installation } = await setUp(onTestFinished, meddler);
    const issue = await repo.createIssue({ labels: ['AI'] });
    for (const _ of [1, 2]) {
      await killed.promise;
      killed = promiseWithResolve();
      service = await installation.serve();
    }
    await expect.poll(() => repo.labels(issue), { interval: 600 }).toEqual(['AI', 'AI-failed']);
    const tasks = await service.json(['task', 'list']);
    expect(tasks).toMatchObject(
      [2, 1].map((attemptNumber) => ({
        attemptNumber,
        error: expect.stringMatching(/^Task was orphaned after worker restart/),
      })),
    );
    const mentionsBoth = ({ body }) => tasks.every((task) => body.includes(task.id));
    await expect.poll(async () => (await repo.comments(issue)).map(mentionsBoth), { interval: 600 }).toEqual([true]);
    expect(await repo.pulls()).toEqual([]);
  });
});

function promiseWithResolve() {
  let resolve;
  const promise = new Promise((settle) => {
    resolve = settle;
  });
  return { promise, resolve };
}
