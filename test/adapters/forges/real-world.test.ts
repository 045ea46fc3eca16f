import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { checkObstacle } from '../../../src/features/pull-requests/auto-merge/verdict.js';
import { startFakeGitHub } from '../../support/fake-github.js';
import { forgesWith, serve } from './support.js';

let github;
beforeAll(async () => {
  github = await startFakeGitHub();
});
afterAll(() => github.stop());

const open = (repo, env = github.env) => forgesWith(env).open({ forge: 'github', name: repo.fullName });
const statesOf = (checks) => checks.map(({ name, state }) => `${name}: ${state}`);

/** Each run is a workflow's id, its event, and its jobs' conclusions by name. */
async function withRuns(...runs: [number, string, Record<string, string | null>][]) {
  const repo = await github.createRepo({ private: true });
  const { state } = repo;
  const head_sha = state.head('main');
  for (const [workflow_id, event, jobs] of runs) {
    const id = state.nextId();
    state.workflowRuns.push({
      id,
      name: 'CI',
      workflow_id,
      event,
      head_sha,
      check_suite_id: id + 500,
      conclusion: null,
    });
    const shared = {
      head_sha,
      html_url: null,
      app: { slug: 'github-actions' },
      check_suite: { id: id + 500 },
      output: {},
    };
    for (const [name, conclusion] of Object.entries(jobs))
      state.checkRuns.push({ ...shared, id: state.nextId(), name, conclusion });
  }
  state.statuses.push({ sha: head_sha, context: 'deploy', state: 'success' });
  return (env?) => open(repo, env).pullRequests.checks(head_sha);
}

function fineGrained(permissions) {
  const GH_TOKEN = `github_pat_${Object.keys(permissions).join('_')}`;
  github.server.grants.set(GH_TOKEN, { user: github.server.account('bot'), fineGrained: permissions });
  return { ...github.env, GH_TOKEN };
}

test('a fine-grained token reads jobs through Actions, and what it cannot read stops a merge', async () => {
  const checks = await withRuns([1, 'push', { test: 'failure' }], [2, 'push', {}]);
  const found = await checks(fineGrained({ statuses: 'read', actions: 'read' }));
  expect(statesOf(found)).toEqual(['deploy: success', 'test: failure', 'CI: pending']);
  expect(found[1].logReference).not.toBeNull();

  const blind = await checks(fineGrained({ statuses: 'read' }));
  expect(statesOf(blind)).toEqual(['deploy: success', 'check runs: unreadable']);
  expect(checkObstacle(blind)?.reason).toContain('give GH_TOKEN read access to Actions');
});

test.for([
  ['a later run replaces a failure', 'failure', [1, 'push', { test: 'success' }], ['test: success']],
  ['and a pass', 'success', [1, 'push', { test: 'failure' }], ['test: failure']],
  [
    'any later run replaces a cancelled one',
    'cancelled',
    [1, 'pull_request', { other: 'success' }],
    ['other: success'],
  ],
  ['even before it has a job', 'cancelled', [1, 'push', {}], ['CI: pending']],
  ['another workflow does not', 'failure', [2, 'push', { test: 'success' }], ['test: failure', 'test: success']],
  ['nor another event', 'failure', [1, 'pull_request', { test: 'success' }], ['test: failure', 'test: success']],
  ['nor a skipped job', 'failure', [1, 'push', { test: 'skipped' }], ['test: failure', 'test: skipped']],
] as const)('of a workflow’s runs, %s', async ([, first, later, expected]) => {
  const checks = await withRuns([1, 'push', { test: first }], [...later]);
  expect(statesOf(await checks()).slice(1)).toEqual(expected);
});

test('an App that can only read a public repository is not said to be able to push', async () => {
  const repo = await github.createRepo();
  github.server.app.repositories = ['another'];
  onTestFinished(() => void Object.assign(github.server.app, { repositories: undefined }));
  expect(await open(repo, github.appEnv).diagnose()).toMatchObject([
    { status: 'problem', detail: 'The App is not installed on this repository.' },
  ]);
});

test.for([
  ['always', 0],
  ['exempt', 0],
  ['pull_requests_only', 1],
  ['never', 1],
] as const)('a ruleset with the bypass %s gives %i findings', async ([bypass, count]) => {
  const repo = await github.createRepo();
  Object.assign(repo.state, { rules: { work: [{ type: 'creation', ruleset_id: 7 }] }, bypass: { 7: bypass } });
  const push = { headBranch: 'work', baseBranch: 'main', signed: true, authorEmail: '' };
  expect(await open(repo).pullRequests.brokenRules(push)).toHaveLength(count);
});

test.for([15, 16])('the log of a job’s latest attempt is read on Forgejo %i', async (version) => {
  const [api, page] = ['/api/v1/repos/acme/shop', '/acme/shop/actions/runs/3/jobs/1'];
  const answers = {
    [`${api}/commits/abc/statuses`]: [{ id: 1, context: 'test', status: 'failure', description: '', target_url: page }],
    [`${api}/actions/runs`]: {
      workflow_runs: [
        { id: 40, index_in_repo: 2 },
        { id: 41, index_in_repo: 3 },
      ],
    },
    ...(version === 16
      ? { [`${api}/actions/runs/41/jobs`]: [{ id: 70 }, { id: 71 }], [`${api}/actions/jobs/71/logs`]: 'the cause' }
      : {
          [`${page}/attempt/2`]: 'a page',
          [`${page}/attempt/1/logs`]: 'older',
          [`${page}/attempt/2/logs`]: 'the cause',
        }),
  };
  const GITEA_URL = await serve((request, response) => {
    const path = request.url?.split('?')[0] ?? '';
    const answer = answers[path];
    if (path === page) response.writeHead(307, { location: `${page}/attempt/2` }).end();
    else if (typeof answer === 'string') response.end(answer);
    else
      response.writeHead(answer ? 200 : 404, { 'content-type': 'application/json' }).end(JSON.stringify(answer ?? {}));
  });
  const { pullRequests } = forgesWith({ GITEA_URL, GITEA_TOKEN: 'dummy' }).open({ forge: 'gitea', name: 'acme/shop' });
  const [check] = await pullRequests.checks('abc');
  expect(await pullRequests.checkLog(check, 100)).toBe('the cause');
});
