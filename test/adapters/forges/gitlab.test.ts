import { createHash } from 'node:crypto';
import fc from 'fast-check';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { bodyOf } from '../../../src/adapters/forges/gitlab/text.js';
import { referencesIn } from '../../../src/engine/discussion/pointers.js';
import { checkObstacle } from '../../../src/features/pull-requests/auto-merge/verdict.js';
import { defuse, plainText } from '../../../src/platform/markdown/index.js';
import { startFakeGitLab } from '../../support/fake-gitlab.js';
import { failure, forgesWith } from './support.js';

let gitlab;
beforeAll(async () => {
  gitlab = await startFakeGitLab();
});
afterAll(() => gitlab?.stop());

async function open(options = {}) {
  const repo = await gitlab.createRepo({ files: { 'a.txt': 'one\ntwo\nthree\n' }, ...options });
  const forge = forgesWith(gitlab.env).open({ forge: 'gitlab', name: repo.fullName });
  const commit = await repo.commit({ 'a.txt': 'zero\none\ntwo\nthree\n' }, { newBranch: 'work' });
  const draft = { headBranch: 'work', baseBranch: 'main', title: 'Change', body: '', draft: false };
  return { repo, forge, commit, draft, tracker: forge.issues, pulls: forge.pullRequests };
}

test.for([
  'https://git.example.com/lab/a/b/c',
  'https://git.example.com/lab/a/b/c.git',
  'https://git.example.com/lab/a/b/c/-/merge_requests/3',
  'git@git.example.com:a/b/c.git',
  'a/b/c',
])('%s names a project in a subgroup', (source) => {
  const forges = forgesWith({ GITLAB_URL: 'https://git.example.com/lab/api/v4' });
  expect(forges.addresses(source)).toContainEqual({ forge: 'gitlab', name: 'a/b/c' });
});

test('nothing that we post runs as a quick action, though the same text from a person does', async () => {
  const { repo, tracker, pulls, draft, commit } = await open();
  const text = '/close\nText\r\n/MERGE\r/cl\rose\n```\n/label ~x\n```\n/usr/bin/env\n/approve';
  const { key } = await tracker.ensureIssue('plan', { title: 'T', body: text, labels: [] }, Date.now());
  for (const body of [text, `${text}\n/lock`]) {
    await tracker.ensureComment(key, 'status', body);
    await pulls.ensure({ ...draft, body });
    await pulls.ensureComment(1, 'status', body);
  }
  const comments = [1, 99].map((line) => ({ path: 'a.txt', line, body: text }));
  await pulls.ensureReview(1, 'review', { commit, body: text, comments });
  await pulls.ensureReply(1, (await pulls.reviews(1))[0].comments[0].thread, 'reply', text);
  await pulls.showFiles(1, 'files', [], () => text);
  expect(repo.state.quickActions).toEqual([]);
  expect((await pulls.get(1)).body).toContain('\n\u200b/label ~x\n```\n/usr/bin/env\n');

  await repo.comment(key, text);
  expect(repo.state.quickActions).toHaveLength(3);
});

test('no text is left with a command line, and a description that is read and sent again stays as it is', () => {
  const piece = fc.constantFrom('/', 'close', 'loc\u212a', ' ', '\n', '\r', '\0', '`', '```', '>', '@a/b', '\t', 'x');
  const texts = fc.array(piece, { maxLength: 14 }).map((pieces) => pieces.join(''));
  fc.assert(
    fc.property(texts, (text) => {
      const sent = bodyOf(text);
      expect(sent.replace(/[\r\0]/g, '').toLowerCase()).not.toMatch(/^\s*\/(close|lock)(\s|$)/m);
      expect(bodyOf(sent)).toBe(sent);
    }),
    { seed: 7, numRuns: 1000 },
  );
  expect(bodyOf('Bump @acme/web and `@acme/web`')).toBe('Bump @\u200bacme/web and `@acme/web`');
});

test.for(['Fixes #1', 'fixes issue #1', 'Implements #1', 'Closing issues #1, #2', 'Resolves: issue https://x.test/1'])(
  '"%s" from an agent does not match GitLab’s closing pattern',
  (text) => {
    const closing =
      /\b(clos(e[sd]?|ing)|fix(e[sd]|ing)?|resolv(e[sd]?|ing)|implement(s|ed|ing)?):? +(issues? +)?(#|http)/i;
    expect([text, defuse(text), plainText(text)].map((each) => closing.test(each))).toEqual([true, false, false]);
  },
);

test('#1 and !1 are two things', async () => {
  const text = 'See #1, !1, a/b/c!2, x/y!3, wow!4 and https://h.test/a/b/c/-/merge_requests/1';
  expect(referencesIn([text], 'a/b/c', null)).toMatchObject([
    { key: '1', isPull: false },
    { key: '1', isPull: true },
    { key: '2', isPull: true },
  ]);
  const { repo, tracker, pulls, draft } = await open();
  expect([await repo.createIssue(), (await pulls.ensure(draft)).number]).toEqual([1, 1]);
  await tracker.ensureComment('1', 'status', 'Issue');
  await pulls.ensureComment(1, 'status', 'Request');
  expect(await tracker.comments('1')).toMatchObject([{ body: expect.stringMatching(/Issue$/) }]);
  expect(await pulls.comments(1)).toMatchObject([{ url: expect.stringContaining('/-/merge_requests/1#note_') }]);
});

test('every page is read, and a comment that GitLab does not date the issue by still counts as a change', async () => {
  const { repo, tracker } = await open();
  const key = String(await repo.createIssue());
  const before = await tracker.issue(key);
  for (let count = 0; count < 205; count++) await repo.comment(key, `${count}`);
  expect((await tracker.comments(key)).map(({ body }) => Number(body))).toEqual([...Array(205).keys()]);
  await expect.poll(async () => (await tracker.issue(key)).updatedAt).toBeGreaterThan(before.updatedAt);
});

test('confidential issues of a public project, and internal notes, are not passed on', async () => {
  const { repo, tracker } = await open();
  const key = String(await repo.createIssue({ labels: ['AI'], confidential: true }));
  await repo.comment(key, 'Between us', gitlab.maintainer, { internal: true });
  expect([await tracker.labelledIssues('AI'), await tracker.issue(key)]).toEqual([[], null]);
  repo.state.isPrivate = true;
  expect(await tracker.labelledIssues('AI')).toMatchObject([{ key }]);
  expect(await tracker.comments(key)).toEqual([]);
});

test('a Reporter may label and edit, yet is an outsider', async () => {
  const { repo, tracker } = await open();
  const reporter = gitlab.createUser('reporter');
  repo.state.access.reporter = 'read';
  const key = String(await repo.createIssue());
  await repo.editIssue(key, { body: 'Other' }, reporter);
  expect(await tracker.canWrite(reporter)).toBe(false);
  expect(await tracker.editedByOutsiderSince(await tracker.issue(key), 0)).toBe(true);
});

test.for([
  ['a new title', (repo, key, user) => repo.editIssue(key, { title: 'Other' }, user)],
  ['an edit that also ticks a box', (repo, key, user) => repo.editIssue(key, { body: '- [x] One\nOther' }, user)],
  ['a clone', (repo, _key, user) => repo.state.record(repo.state.issues[0], user, 'cloned from #7')],
  ['a move', (repo, _key, user) => repo.state.record(repo.state.issues[0], user, 'moved from a/b#7')],
] as const)('%s is an outsider’s edit, unless a Developer made it', async ([, act]) => {
  const { repo, tracker } = await open();
  const key = String(await repo.createIssue({ body: '- [ ] One' }));
  await act(repo, key, gitlab.outsider);
  const edited = async (role) => {
    repo.state.access.outsider = role;
    return tracker.editedByOutsiderSince(await tracker.issue(key), 0);
  };
  expect([await edited('read'), await edited('write')]).toEqual([true, false]);
});

test('a page that hidden notes keep short does not hide the next one', async () => {
  const { repo, tracker } = await open();
  const key = String(await repo.createIssue());
  for (let count = 0; count < 100; count++) await repo.comment(key, 'Old', gitlab.maintainer, { hidden: count === 0 });
  expect(await tracker.comments(key)).toHaveLength(99);
  await repo.comment(key, 'New');
  expect((await tracker.comments(key)).at(-1).body).toBe('New');
});

test('asking for a review again ends an approval', async () => {
  const { repo, pulls, draft } = await open();
  await pulls.ensure(draft);
  await repo.review(1, { event: 'APPROVE' });
  repo.state.record(repo.state.requests[0], gitlab.outsider, 'requested review from @maintainer and removed approval');
  expect(await pulls.reviews(1)).toMatchObject([{ state: 'dismissed' }]);
});

test('a finding on an unchanged line stands on that line, and a withdrawn approval is none', async () => {
  const { repo, pulls, draft, commit } = await open();
  await pulls.ensure(draft);
  await pulls.ensureReview(1, 'review', { commit, body: '', comments: [{ path: 'a.txt', line: 3, body: 'Here' }] });
  await repo.review(1, { event: 'APPROVE' });
  repo.state.record(repo.state.requests[0], gitlab.maintainer, 'unapproved this merge request');
  expect(await pulls.reviews(1)).toMatchObject([
    { comments: [{ lines: { last: 3 }, diffHunk: '@@ -1,3 +1,4 @@\n+zero\n one\n two' }] },
    { state: 'dismissed', commit },
  ]);
  expect(await pulls.comments(1)).toEqual([]);
});

test.for(['branch', 'merged results'])('the jobs of a %s pipeline are checks, with logs', async (kind) => {
  const { repo, pulls, draft, commit } = await open();
  await pulls.ensure(draft);
  const place = kind === 'branch' ? { sha: commit } : { sha: 'f'.repeat(40), sourceSha: commit };
  repo.addPipeline({ ...place, status: 'failed' });
  expect(await pulls.checks(commit)).toMatchObject([{ name: 'pipeline', state: 'failure' }]);
  const jobs = [
    { name: 'test', status: 'failed', log: 'A long start\n1 failed' },
    { name: 'lint', status: 'failed', allow_failure: true },
    { name: 'deploy', status: 'manual' },
  ];
  repo.addPipeline({ ...place, status: 'failed', jobs });
  for (const _ of [1, 2]) await pulls.setCommitStatus(commit, { context: 'proof', state: 'pending', description: '' });
  const checks = await pulls.checks(commit);
  const states = checks.map(({ name, state }) => `${name} ${state}`);
  expect(states).toEqual([
    'test failure',
    'lint skipped',
    'deploy pending',
    ...(kind === 'branch' ? ['proof pending'] : []),
  ]);
  expect(await pulls.checkLog(checks[0], 8)).toBe('1 failed');
});

const PROOF = { context: 'pullwright/proof', state: 'success', description: '' };
const MERGE = 'f'.repeat(40);

test.for([
  ['broken', (sha) => ({ sha, status: 'failed' })],
  ['skipped', (sha) => ({ sha, status: 'skipped' })],
  ['merged-results', (sourceSha) => ({ sha: MERGE, sourceSha, status: 'failed' })],
] as const)('our status does not make a %s pipeline pass', async ([, pipeline]) => {
  const { repo, pulls, draft, commit } = await open();
  await pulls.ensure(draft);
  repo.addPipeline(pipeline(commit));
  await pulls.setCommitStatus(commit, PROOF);
  expect(repo.state.pipelines).toMatchObject([pipeline(commit)]);
  expect(checkObstacle(await pulls.checks(commit))?.reason).toMatch(/did not pass: `pipeline`/);
});

test('our status is no pipeline where one must succeed, and is set where CI is off', async () => {
  const { repo, pulls, commit } = await open();
  repo.state.settings = { only_allow_merge_if_pipeline_succeeds: true };
  await pulls.setCommitStatus(commit, PROOF);
  expect(repo.state.pipelines).toEqual([]);
  repo.state.settings = { builds_access_level: 'disabled' };
  await pulls.setCommitStatus(commit, PROOF);
  expect(await pulls.checks(commit)).toMatchObject([{ name: PROOF.context, state: 'success' }]);
});

test('neither our pending status nor another ref’s job hides a pipeline that has not passed', async () => {
  const { repo, pulls, draft, commit: sha } = await open();
  await pulls.ensure(draft);
  const test = (status) => ({ name: 'test', status });
  const obstacle = async () => checkObstacle(await pulls.checks(sha))?.reason;
  repo.addPipeline({ sha, status: 'running', jobs: [test('success'), { status: 'running', bridge: true }] });
  await pulls.setCommitStatus(sha, { ...PROOF, state: 'pending' });
  expect(await obstacle()).toMatch(/still running/);
  repo.addPipeline({ sha, status: 'failed', jobs: [test('failed')] });
  repo.addPipeline({ sha, ref: 'refs/merge-requests/1/head', status: 'success', jobs: [test('success')] });
  expect(await obstacle()).toMatch(/did not pass: `test`/);
  repo.addPipeline({ sha, status: 'success', jobs: [test('success')] });
  expect(await obstacle()).toBeUndefined();
});

test('a merged-results pipeline counts behind another service’s status, and only for its own commit', async () => {
  const { repo, pulls, draft, commit } = await open();
  await pulls.ensure(draft);
  repo.addPipeline({ sha: MERGE, sourceSha: commit, status: 'failed' });
  repo.addPipeline({ sha: commit, source: 'external', status: 'success' });
  expect(await pulls.checks(commit)).toMatchObject([{ state: 'failure' }]);
  expect(await pulls.checks(await repo.commit({ 'b.txt': 'b' }, { branch: 'work' }))).toEqual([]);
});

test('a merge waits for a role that may merge, and joins a merge train once', async () => {
  const { repo, pulls, draft, commit } = await open();
  await pulls.ensure(draft);
  const merge = () => pulls.merge(1, { commit, method: 'merge' });
  repo.state.protection.main = { mergeRole: 40 };
  expect(await merge()).toEqual({ status: 'waiting', reason: expect.stringContaining('role may not merge') });
  Object.assign(repo.state, { protection: {}, settings: { merge_trains_enabled: true } });
  for (const _ of [1, 2]) expect(await merge()).toEqual({ status: 'queued' });
  expect(await pulls.get(1)).toMatchObject({ state: 'open' });
});

test('a fork’s merge request is never taken for ours', async () => {
  const { repo, pulls, draft } = await open();
  const fork = await gitlab.createRepo();
  await repo.createPull('work', { source_project_id: fork.state.id, allow_collaboration: true });
  expect((await pulls.get(1)).fork).toMatchObject({ remote: { url: `${fork.url}.git` }, canPush: true });
  await repo.closePull(1);
  expect(await pulls.ensure(draft)).toMatchObject({ number: 2, fork: null });
});

test('no file is uploaded where it would open without a login, and none is fetched from another host', async () => {
  const { repo, pulls, draft } = await open({ private: true });
  await pulls.ensure(draft);
  repo.state.settings = { enforce_auth_checks_on_uploads: false };
  await pulls.showFiles(1, 'files', [{ name: 'a.png', content: Buffer.from('a') }], ({ size }) => `${size} shown`);
  expect([repo.state.uploads.size, (await pulls.comments(1))[0].body]).toEqual([0, expect.stringMatching(/0 shown/)]);
  const path = `/uploads/${'a'.repeat(32)}/log.txt`;
  expect(pulls.attachmentLinks(`[a](${path}) [b](https://other.test${path})`)).toEqual([path]);
});

test('doctor names a missing scope, a near expiry, a low role and the rules that stop a push', async () => {
  const diagnose = (login, token) =>
    forgesWith({ ...gitlab.env, GITLAB_TOKEN: gitlab.createUser(login, token).token }).diagnose();
  const finding = (status, detail) => ({ status, detail: expect.stringMatching(detail) });
  expect(await diagnose('reader', { scopes: ['read_api'] })).toMatchObject([finding('problem', /scope api/)]);
  const expiresAt = new Date(Date.now() + 86_400_000).toISOString().slice(0, 10);
  expect(await diagnose('ending', { expiresAt })).toMatchObject([finding('warning', /expires on/)]);
  expect(await (await open({ botAccess: 'read' })).forge.diagnose()).toMatchObject([finding('problem', /cannot push/)]);

  const { repo, pulls } = await open({ botAccess: 'admin' });
  repo.state.protectedBranches = [{ name: 'pull*', push_access_levels: [{ access_level: 0 }] }];
  repo.state.pushRule = { branch_name_regex: '^feature/', author_email_regex: '@acme\\.test$' };
  const push = { headBranch: 'pullwright/1', baseBranch: 'main', signed: false, authorEmail: 'bot@example.com' };
  expect(await pulls.brokenRules(push)).toMatchObject(
    [/rule pull\*/, /feature/, /acme/].map((text) => finding('problem', text)),
  );
});

test('a refusal is given in GitLab’s words, whatever their form', async () => {
  const { tracker } = await open();
  await expect(tracker.ensureLabel('x', { color: 'nope', description: '' })).rejects.toMatchObject(
    failure('forge_rejected', /color must be a valid color code/),
  );
});

test('a webhook needs the secret token, and tells an issue from a merge request', () => {
  const read = (payload, token = 'secret') =>
    forgesWith({}).readWebhook(
      'secret',
      new Headers({ 'x-gitlab-event': 'Hook', 'x-gitlab-token': token }),
      Buffer.from(JSON.stringify({ project: { path_with_namespace: 'a/b/c' }, ...payload })),
    );
  const one = { iid: 1 };
  expect(read({ object_kind: 'issue', object_attributes: one })).toEqual({
    repository: { forge: 'gitlab', name: 'a/b/c' },
    about: { issueKey: '1' },
  });
  expect(read({ object_kind: 'merge_request', object_attributes: one }).about).toEqual({ pullNumber: 1 });
  expect(read({ object_kind: 'note', object_attributes: { id: 9 }, issue: one }).about).toEqual({ issueKey: '1' });
  expect(read({ object_kind: 'note', merge_request: one }).about).toEqual({ pullNumber: 1 });
  expect(read({ object_kind: 'pipeline', object_attributes: one, merge_request: null }).about).toBeNull();
  for (const token of ['', 'secre']) expect(() => read({}, token)).toThrow(/GH_WEBHOOK_SECRET/);
});

test('sign-in tells who it is, and a code works once', async () => {
  const { id: clientId, secret: clientSecret } = gitlab.server.client;
  const client = { clientId, clientSecret, redirectUri: `${gitlab.url}/callback` };
  const signIn = forgesWith({ GITLAB_URL: gitlab.url }).signIn('gitlab', client);
  gitlab.server.visitor = gitlab.maintainer;
  const codeChallenge = createHash('sha256').update('verifier').digest('base64url');
  const back = await fetch(signIn.authorizeUrl({ state: 's', codeChallenge }), { redirect: 'manual' });
  const answer = { code: new URL(back.headers.get('location')).searchParams.get('code'), codeVerifier: 'verifier' };
  expect(await signIn.identify(answer)).toMatchObject({ id: gitlab.maintainer.id, login: 'maintainer' });
  await expect(signIn.identify(answer)).rejects.toMatchObject(failure('unauthenticated', /grant is invalid/));
});
