import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { startFakeGitHub } from '../../support/fake-github.js';
import { tempDir } from '../../support/temp.js';
import { failure, faultyProxy, forgesWith, git, serve } from './support.js';

const UUID = '0a1b2c3d-0000-4000-8000-0123456789ab';

let github;
beforeAll(async () => {
  github = await startFakeGitHub();
});
afterAll(() => github.stop());

async function open(env = github.env, options = {}) {
  const repo = await github.createRepo(options);
  const minted = [];
  const forge = forgesWith(env, (token) => minted.push(token)).open({ forge: 'github', name: repo.fullName });
  return { repo, forge, minted, tracker: forge.issues, pulls: forge.pullRequests };
}

async function openWithPull(options = {}) {
  const opened = await open(github.env, options);
  const commit = await opened.repo.commit({ 'a.txt': '1\n2\n3\n' }, { newBranch: 'work' });
  return { ...opened, commit, number: await opened.repo.createPull('work') };
}

function during(target: object, changes: object) {
  const before = { ...target };
  Object.assign(target, changes);
  onTestFinished(() => void Object.assign(target, before));
}

test('lists are paged, and an idle poll costs none of the rate limit', async () => {
  const { repo, tracker, pulls } = await open();
  for (let count = 0; count < 230; count++) await repo.createIssue({ labels: ['AI'] });
  const poll = () => Promise.all([tracker.labelledIssues('ai'), pulls.listOpen()]);
  expect((await poll())[0]).toHaveLength(230);
  const { remaining } = github.server.rateLimit;
  expect((await poll())[0]).toHaveLength(230);
  expect(github.server.rateLimit.remaining).toBe(remaining);
  await repo.createIssue({ labels: ['AI'] });
  expect((await poll())[0]).toHaveLength(231);
});

test('an item behind a full page that is not modified is still found', async () => {
  const { repo, tracker } = await open();
  const number = await repo.createIssue();
  for (let count = 0; count < 100; count++) await repo.comment(number, 'Old');
  expect(await tracker.comments(String(number))).toHaveLength(100);
  await repo.comment(number, 'New');
  expect(await tracker.comments(String(number))).toHaveLength(101);
});

test('a spent rate limit is waited out until its reset', async () => {
  const { tracker } = await open();
  during(github.server.rateLimit, { remaining: 0, resetAt: Date.now() + 1_800_000 });
  const error = await tracker.issue('1').catch((thrown) => thrown);
  expect(error.code).toBe('forge_rate_limited');
  expect(error.retryAfterMs).toBeGreaterThan(1_500_000);
});

test('a secondary limit that names no time means a minute', async () => {
  const proxy = await faultyProxy(github.url);
  const { tracker } = await open({ ...github.env, GITHUB_API_URL: `${proxy.url}/api/v3` });
  const body = JSON.stringify({ message: 'You have exceeded a secondary rate limit.' });
  proxy.fail(/issues/, (response) => response.writeHead(403, { 'content-type': 'application/json' }).end(body));
  await expect(tracker.issue('1')).rejects.toMatchObject({
    code: 'forge_rate_limited',
    retryAfterMs: expect.closeTo(60_000, -4),
  });
});

test('a server that hangs, serves a page or redirects elsewhere is an error, and the token stays', async () => {
  const elsewhere = await faultyProxy(github.url);
  const locate = async (listener, env = {}) =>
    forgesWith({ ...github.env, GITHUB_API_URL: await serve(listener), ...env }).locate('a/b');
  await expect(locate(() => {}, { FORGE_REQUEST_TIMEOUT_MS: '20' })).rejects.toMatchObject(
    failure('forge_unavailable', /GITHUB_API_URL/),
  );
  const page = (_, response) => response.writeHead(200, { 'content-type': 'text/html' }).end('<h1>Sign in</h1>');
  await expect(locate(page)).rejects.toMatchObject(failure('forge_unavailable', /does not answer like/));
  const away = (_, response) => response.writeHead(307, { location: elsewhere.url }).end();
  await expect(locate(away)).rejects.toMatchObject(failure('forge_rejected', /GITHUB_API_URL/));
  expect(elsewhere.seen).toEqual([]);
});

test('an App’s token is shared, replaced when refused, and always reported for redaction', async () => {
  const { repo, tracker, minted } = await open(github.appEnv);
  const number = await repo.createIssue();
  await Promise.all([tracker.issue(String(number)), tracker.comments(String(number))]);
  expect(minted).toHaveLength(1);
  github.revokeAppTokens();
  await tracker.ensureComment(String(number), 'status', 'Done');
  expect(minted).toEqual([expect.stringMatching(/^ghs_/), expect.stringMatching(/^ghs_/)]);
  expect(await repo.comments(number)).toMatchObject([{ user: { login: 'pullwright[bot]' } }]);
});

test('git gets a new App token when the old one is near its end', async () => {
  during(github.server.app, { tokenLifeMs: 9 * 60_000 });
  const { forge } = await open(github.appEnv);
  expect(await forge.remote.authorization()).not.toBe(await forge.remote.authorization());
});

test('the read-only token reads one repository and writes none; a personal token gives none', async () => {
  const { forge, minted } = await open(github.appEnv, { private: true });
  const other = await github.createRepo({ private: true });
  const token = await forge.readOnlyToken();
  expect(minted).toContain(token);
  const [dir, authorization] = [tempDir(), `Basic ${btoa(`x-access-token:${token}`)}`];
  await git(dir, ['clone', '-q', forge.remote.url, '.'], authorization);
  await expect(git(dir, ['push', 'origin', 'HEAD:new'], authorization)).rejects.toThrow(/403/);
  await expect(git(dir, ['ls-remote', `${other.url}.git`], authorization)).rejects.toThrow(/not found/);
  expect(await (await open()).forge.readOnlyToken()).toBeNull();
});

test.for(['env', 'appEnv'])('with %s, doctor foretells that a workflow file is refused', async (name) => {
  const { forge } = await open(github[name]);
  expect(await forge.diagnose()).toMatchObject([
    { status: 'ok' },
    { status: 'warning', remedy: expect.stringContaining('workflow') },
  ]);
  const [dir, authorization] = [tempDir(), await forge.remote.authorization()];
  await git(dir, ['clone', '-q', forge.remote.url, '.']);
  mkdirSync(join(dir, '.github/workflows'), { recursive: true });
  writeFileSync(join(dir, '.github/workflows/ci.yml'), 'on: push');
  await git(dir, ['add', '.']);
  await git(dir, ['commit', '-qm', 'Add CI']);
  await expect(git(dir, ['push', 'origin', 'HEAD:new'], authorization)).rejects.toThrow(/ci.yml` without `workflows?`/);
});

test('a missing App permission is named by doctor and by the error', async () => {
  during(github.server.app.permissions, { issues: 'read' });
  const { repo, forge, tracker } = await open(github.appEnv);
  expect(await forge.diagnose()).toContainEqual(
    expect.objectContaining({ status: 'problem', detail: 'The App may not write issues.' }),
  );
  await expect(tracker.ensureComment(String(await repo.createIssue()), 'm', 'x')).rejects.toMatchObject(
    failure('forge_unauthorized', /issues=write/),
  );
});

test('each mistake in an App’s variables is named, and a key saved on Windows works', async () => {
  const { fullName } = await github.createRepo();
  const locate = (changes) => forgesWith({ ...github.appEnv, ...changes }).locate(fullName);
  const key = join(tempDir(), 'key.pem');
  await expect(locate({ GH_INSTALLATION_ID: '' })).rejects.toMatchObject(
    failure('invalid_config', /also set GH_INSTALLATION_ID/),
  );
  await expect(locate({ GH_INSTALLATION_ID: '1' })).rejects.toMatchObject(
    failure('forge_unauthorized', /GH_INSTALLATION_ID/),
  );
  writeFileSync(key, 'not a key');
  await expect(locate({ GH_PRIVATE_KEY_PATH: key })).rejects.toMatchObject(
    failure('invalid_config', /GH_PRIVATE_KEY_PATH/),
  );
  writeFileSync(key, `\uFEFF${readFileSync(github.appEnv.GH_PRIVATE_KEY_PATH, 'utf8').replaceAll('\n', '\r\n')}`);
  expect(await locate({ GH_PRIVATE_KEY_PATH: key })).toMatchObject({ name: fullName });
});

test('deleted authors are unknown; deleted and transferred issues are gone; a renamed repository is not', async () => {
  const { repo, tracker } = await open();
  const [orphan, deleted, moved] = [await repo.createIssue(), await repo.createIssue(), await repo.createIssue()];
  repo.state.issue(orphan).user = null;
  repo.state.issue(deleted).deleted = true;
  repo.state.issue(moved).html_url = `${github.url}/maintainer/elsewhere/issues/7`;
  Object.assign(repo.state, { formerNames: [repo.fullName], fullName: 'maintainer/renamed' });
  expect(await Promise.all([orphan, deleted, moved].map(String).map(tracker.issue))).toMatchObject([
    { author: null, body: '' },
    null,
    null,
  ]);
  await tracker.ensureComment(String(orphan), 'status', 'Hello');
  expect(await repo.comments(orphan)).toHaveLength(1);
});

test('a maintainer’s edit is trusted, but does not cover an outsider’s', async () => {
  const { repo, tracker } = await open();
  const number = await repo.createIssue({ as: github.outsider });
  const edited = async () => tracker.editedByOutsiderSince(await tracker.issue(String(number)), 0);
  await repo.editIssue(number, { body: 'Clearer', title: 'Clearer' });
  expect(await edited()).toBe(false);
  await repo.editIssue(number, { body: 'Worse' }, github.outsider);
  await repo.editIssue(number, { body: 'Worse.' });
  expect(await edited()).toBe(true);
});

test('where the plan has no drafts, an ordinary pull request is opened', async () => {
  const { repo, pulls } = await open();
  repo.state.allowsDrafts = false;
  await repo.commit({ a: 'b' }, { newBranch: 'work' });
  const draft = { headBranch: 'work', baseBranch: 'main', title: 'Work', body: '', draft: true };
  for (const _ of [1, 2]) expect(await pulls.ensure(draft)).toMatchObject({ number: 1, draft: false });
  await expect(pulls.ensure({ ...draft, headBranch: 'main' })).rejects.toMatchObject(
    failure('forge_rejected', /No commits between/),
  );
});

test('a fork’s pull request from a branch named like ours is not ours', async () => {
  const { repo, pulls, number } = await openWithPull();
  const fork = await github.createRepo();
  Object.assign(repo.state.issue(number).pull, { fork: fork.state, maintainerCanModify: true });
  expect((await pulls.get(number)).fork).toMatchObject({ remote: { url: `${fork.url}.git` }, canPush: true });
  expect(
    await pulls.ensure({ headBranch: 'work', baseBranch: 'main', title: 'Ours', body: '', draft: false }),
  ).toMatchObject({ number: number + 1, fork: null });
  repo.state.issue(number).pull.fork = null;
  expect((await pulls.get(number)).fork).toEqual({ remote: null, canPush: false });
});

test('a merge queue is joined, not passed, by an administrator too', async () => {
  const { repo, pulls, number, commit } = await openWithPull({ botAccess: 'admin' });
  repo.state.protection.main = { mergeQueue: true };
  for (const _ of [1, 2]) expect(await pulls.merge(number, { commit, method: 'squash' })).toEqual({ status: 'queued' });
  expect(repo.state.issue(number).pull).toMatchObject({ queued: true, merged_at: null });
});

test('an outdated comment on several lines keeps them, and a draft review is left out', async () => {
  const { repo, pulls, number } = await openWithPull();
  await repo.review(number, { event: 'COMMENT', comments: [{ path: 'a.txt', start_line: 1, line: 3, body: 'These' }] });
  await repo.review(number, { body: 'Not sent yet' });
  Object.assign(repo.state.lineComments[0], { line: null, start_line: null });
  expect(await pulls.reviews(number)).toMatchObject([{ comments: [{ lines: { first: 1, last: 3 } }] }]);
});

test('check runs are read, and a log’s end is fetched from storage without the token', async () => {
  const { repo, pulls, commit } = await openWithPull();
  const received = [];
  const logUrl = await serve((request, response) => {
    received.push(request.headers.authorization);
    response.end(`${'noise\n'.repeat(100_000)}the cause\n`);
  });
  const conclusions = ['timed_out', null, 'success', 'neutral', 'cancelled'];
  const run = { head_sha: commit, html_url: null, app: { slug: 'github-actions' }, output: {}, logUrl };
  repo.state.checkRuns = conclusions.map((conclusion, index) => ({
    ...run,
    id: index + 1,
    name: `job ${index}`,
    conclusion,
  }));
  const checks = await pulls.checks(commit);
  expect(checks.map(({ state }) => state)).toEqual(['failure', 'pending', 'success', 'skipped', 'cancelled']);
  expect(await pulls.checkLog(checks[0], 16)).toBe('noise\nthe cause\n');
  expect(received).toEqual([undefined]);
});

test('rulesets that we would break are named', async () => {
  const { repo, pulls } = await open();
  repo.state.rules = {
    'pullwright/1': [
      { type: 'creation' },
      { type: 'non_fast_forward' },
      { type: 'branch_name_pattern', parameters: { operator: 'starts_with', pattern: 'pullwright/' } },
      { type: 'branch_name_pattern', parameters: { operator: 'regex', pattern: '^feat' } },
    ],
    main: [
      { type: 'pull_request' },
      { type: 'required_signatures' },
      { type: 'commit_author_email_pattern', parameters: { operator: 'ends_with', pattern: '@acme.test' } },
    ],
  };
  const found = await pulls.brokenRules({
    headBranch: 'pullwright/1',
    baseBranch: 'main',
    signed: false,
    authorEmail: 'bot@example.com',
  });
  expect(found.map(({ status, detail }) => `${status}: ${detail}`)).toEqual([
    'problem: The branch may not be created.',
    'warning: The name pullwright/1 may break the rule "regex ^feat".',
    'problem: Commits must be signed.',
    'problem: The address bot@example.com breaks the rule "ends_with @acme.test".',
  ]);
});

test('an attachment comes by its signed link, and a redirect to another host is not followed', async () => {
  const { repo, tracker } = await open();
  const elsewhere = await faultyProxy(github.url);
  const [link, stored] = [`${github.url}/user-attachments/assets/${UUID}`, `/storage/user/1/files/${UUID}`];
  const number = await repo.createIssue({
    body: `![shot](${link}) ![other](${elsewhere.url}${stored}) ${github.url}/api/v3/user`,
  });
  expect(tracker.attachmentLinks((await tracker.issue(String(number))).body)).toEqual([link]);
  github.server.uploads.set(new URL(link).pathname, () => Response.redirect(elsewhere.url));
  expect(await tracker.attachment(String(number), link, 100)).toBeNull();
  expect(await tracker.attachment(String(number), `${github.url}/api/v3/user`, 100)).toBeNull();
  expect(elsewhere.seen).toEqual([]);

  repo.state.issue(number).rendered = `<img src="${github.url}${stored}?a=1&amp;token=signed">`;
  github.server.uploads.set(
    stored,
    (request) => new Response(new URL(request.url).search, { headers: { 'content-type': 'image/png' } }),
  );
  expect(await tracker.attachment(String(number), link, 100)).toEqual({
    name: null,
    contentType: 'image/png',
    data: Buffer.from('?a=1&token=signed'),
  });
});
