import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { startFakeGitHub } from '../support/fake-github.js';
import { startFakeGitLab } from '../support/fake-gitlab.js';
import { giteaMissing, startGitea } from '../support/gitea.js';
import { startModelServer } from '../support/model-server.js';
import { testInstallation } from '../support/service.js';

const STEPS = 'access,issue,label,comment,push,status,pull request,line comment,follow-up,checks,close'.split(',');

async function doctor(env, source: string, ...more: string[]) {
  const { stdout, stderr, exitCode } = await testInstallation(env).cli([
    'doctor',
    '--live',
    source,
    '--yes',
    '--json',
    ...more,
  ]);
  expect(stdout, stderr).toMatch(/^\[/);
  const steps = JSON.parse(stdout);
  const problems = steps.filter(({ status }) => status === 'problem');
  const said = Object.fromEntries(steps.map(({ subject, detail, remedy }) => [subject, `${detail} ${remedy ?? ''}`]));
  return { exitCode, steps, said, failed: problems.map(({ subject }) => subject) };
}

const notOk = (steps) => steps.filter(({ status }) => status !== 'ok');

describe.skipIf(giteaMissing)('doctor --live on Gitea', () => {
  let gitea;
  beforeAll(async () => {
    gitea = await startGitea();
  });
  afterAll(() => gitea?.stop());

  async function expectClean(repo) {
    expect(await repo.branches()).toEqual(['main']);
    expect(await repo.api('GET', '/issues?state=open').catch(() => [])).toEqual([]);
  }

  test('passes, meters one request of a real CLI, and leaves nothing open', async () => {
    const model = await startModelServer([{ say: 'OK' }]);
    onTestFinished(() => model.close());
    // None of the repository's own workflow may run.
    const repo = await gitea.createRepo({
      private: true,
      files: { '.propr/workflow.yml': 'validation:\n  - exit 1\n' },
    });
    const before = await repo.api('GET', '/branches/main');
    const { exitCode, steps, said } = await doctor({ ...gitea.env, ...model.env }, repo.url, '--agent', 'claude');

    expect(notOk(steps)).toEqual([]);
    expect(steps.map(({ subject }) => subject)).toEqual(STEPS.toSpliced(-1, 0, 'agent'));
    expect(exitCode).toBe(0);
    expect(model.requests).toHaveLength(1);
    expect(said.agent).toMatch(/100 tokens in and 20 out: \$0\.00\d\d/);
    expect(said.checks).toContain('pullwright/proof (success)');
    await expectClean(repo);
    expect(await repo.pulls()).toMatchObject([{ state: 'closed', merged: false }]);
    expect(await repo.labels(1)).toEqual(['pullwright-doctor', 'pullwright-doctor-done']);
    expect((await repo.api('GET', '/branches/main')).commit.id).toBe(before.commit.id);
  });

  test.for([
    ['read:user', ['write:repository', 'write:issue'], 'access', /required=\[read:user\]/],
    [
      'write:issue',
      ['write:repository', 'read:issue', 'read:user'],
      'issue',
      /required=\[write:issue\].*write access to issues/,
    ],
    [
      'write:repository',
      ['read:repository', 'write:issue', 'read:user'],
      'push',
      /write access to the repository's contents/,
    ],
    ['read:repository', ['write:issue', 'read:user'], 'access', /required=\[read:repository\]/],
  ] as const)('names the cause without the scope %s', async ([scope, scopes, step, cause]) => {
    const user = await gitea.createUser(`no-${scope.replace(':', '-')}`, ['read:user', ...scopes]);
    const { sha1: token } = await fetch(`${gitea.url}/api/v1/users/${user.login}/tokens`, {
      method: 'POST',
      headers: { authorization: `Basic ${btoa(`${user.login}:${user.password}`)}`, 'content-type': 'application/json' },
      body: JSON.stringify({ name: 'narrow', scopes }),
    }).then((response) => response.json());
    const repo = await gitea.createRepo({ private: true });
    await repo.api('PUT', `/collaborators/${user.login}`, { permission: 'write' });
    const { exitCode, failed, said } = await doctor({ ...gitea.env, GITEA_TOKEN: token }, repo.url);
    expect([exitCode, failed[0]]).toEqual([1, step]);
    expect(said[step]).toMatch(cause);
    await expectClean(repo);
  });

  const settings = (changes) => (repo) => repo.api('PATCH', '', changes);
  test.for([
    ['any access', (repo) => repo.api('DELETE', '/collaborators/bot'), 'access', /read access to the repository/],
    [
      'write access',
      (repo) => repo.api('PUT', '/collaborators/bot', { permission: 'read' }),
      'push',
      /write access to the repository's contents/,
    ],
    ['issues', settings({ has_issues: false }), 'issue', /issues, which must be switched on/],
    [
      'pull requests',
      settings({ has_pull_requests: false }),
      'pull request',
      /pull requests, which must be switched on/,
    ],
    [
      'the right to push its branches',
      (repo) => repo.api('POST', '/branch_protections', { rule_name: 'pullwright/*' }),
      'push',
      /protected branch/,
    ],
  ] as const)('names the cause without %s', async ([, takeAway, step, cause]) => {
    const repo = await gitea.createRepo({ private: true });
    await takeAway(repo);
    const { exitCode, failed, said } = await doctor(gitea.env, repo.url);
    expect([exitCode, failed]).toEqual([1, expect.arrayContaining([step])]);
    expect(said[step]).toMatch(cause);
    await expectClean(repo);
  });
});

test('doctor --live passes on the stand-in for GitLab, and leaves nothing open', async () => {
  const gitlab = await startFakeGitLab();
  onTestFinished(() => gitlab.stop());
  const repo = await gitlab.createRepo({ private: true });
  const { exitCode, steps } = await doctor(gitlab.env, repo.url);
  expect(notOk(steps)).toEqual([]);
  expect([exitCode, steps.map(({ subject }) => subject)]).toEqual([0, STEPS]);
  expect([...repo.state.issues, ...repo.state.requests].map(({ state }) => state)).toEqual(['closed', 'closed']);
  expect(await repo.branches()).toEqual(['main']);
});

describe('doctor --live on the stand-in for GitHub', () => {
  async function startGitHub() {
    const github = await startFakeGitHub();
    onTestFinished(() => github.stop());
    return { github, repo: await github.createRepo({ private: true }) };
  }

  test('a service that watches the repository starts nothing of its own, and keeps no attention', async () => {
    const { github, repo } = await startGitHub();
    const service = await testInstallation({ ...github.appEnv, POLLING_INTERVAL_MS: '500' }).serve();
    await service.client.addAgent({ alias: 'mine', type: 'command', command: 'echo OK', default: true });
    await service.client.addRepository({ source: repo.url });
    const { steps } = await service.client.diagnoseLive({ source: repo.url, confirm: true, agent: 'mine' });
    expect(notOk(steps)).toMatchObject([
      { subject: 'agent', status: 'warning', detail: expect.stringContaining('unmetered') },
    ]);
    expect((await service.client.listTasks({})).tasks.map(({ agent }) => agent)).toEqual([
      'mine',
      'command',
      'command',
    ]);
    expect(repo.state.issues.map(({ state }) => state)).toEqual(['closed', 'closed']);
    expect(await repo.branches()).toEqual(['main']);
    await expect.poll(async () => (await service.api('GET', '/api/attention')).body.entries).toEqual([]);
    const head = repo.state.statuses.at(-1).sha;
    expect(repo.state.git(['log', '-1', '--format=%ae', head])).toBe('4+pullwright[bot]@users.noreply.127.0.0.1\n');
  });

  test('each missing permission of an App gets its own row', async () => {
    const { github, repo } = await startGitHub();
    github.server.app.permissions = { metadata: 'read', contents: 'write', issues: 'write', statuses: 'read' };
    const { failed, said } = await doctor(github.appEnv, repo.url);
    expect(failed).toEqual(['access', 'status', 'pull request', 'checks']);
    expect(said.status).toContain('statuses=write');
    expect(said['pull request']).toContain('pull_requests=write');
    expect(said.checks).toContain('read access to Actions');
    expect(await repo.branches()).toEqual(['main']);
  });

  test('Ctrl-C cleans up, and is no pass', async () => {
    const { github, repo } = await startGitHub();
    const running = testInstallation(github.env).cli(['doctor', '--live', repo.url, '--yes']);
    running.stderr.on('data', (chunk) => String(chunk).includes('status: ok') && running.kill('SIGINT'));
    const { exitCode, stdout } = await running;
    expect(exitCode).toBe(1);
    expect(stdout).toMatch(/^follow-up +skipped +The check was stopped\.\n.*\nclose +ok /m);
    expect(await repo.branches()).toEqual(['main']);
    expect(repo.state.issues.filter(({ state }) => state === 'open')).toEqual([]);
  });

  test('nothing is written without a confirmation, or for an unknown agent', async () => {
    const { github, repo } = await startGitHub();
    const installation = testInstallation(github.env);
    for (const [args, message] of [
      [['--live', repo.url], '--yes'],
      [['--live', repo.url, '--yes', '--agent', 'nobody'], 'nobody'],
    ] as const) {
      expect(await installation.cli(['doctor', ...args])).toMatchObject({
        exitCode: 2,
        stderr: expect.stringContaining(message),
      });
    }
    expect(github.server.requests).toEqual([]);
  });
});
