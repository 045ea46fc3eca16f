import { createHash } from 'node:crypto';
import { buffer } from 'node:stream/consumers';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { giteaMissing, startGitea } from '../../support/gitea.js';
import { failure, faultyProxy, forgesWith, serve } from './support.js';

describe.skipIf(giteaMissing)('Gitea', () => {
  let gitea;
  beforeAll(async () => {
    // Pages of two, below the size that we ask for, so that every list here takes several.
    const extraConfig = '[api]\nMAX_RESPONSE_ITEMS = 2\n[actions]\nENABLED = true';
    gitea = await startGitea({ extraConfig });
  });
  afterAll(() => gitea?.stop());

  const open = (repo, env = {}) => forgesWith({ ...gitea.env, ...env }).open({ forge: 'gitea', name: repo.fullName });

  test('lists are read to their end when the server has smaller pages', async () => {
    const repo = await gitea.createRepo({ files: {} });
    const { issues: tracker } = open(repo);
    const names = ['a', 'b', 'c', 'd', 'e'];
    for (const marker of names)
      await tracker.ensureIssue(marker, { title: marker, body: '', labels: ['go'] }, Date.now());
    for (const name of names) await tracker.changeLabels('1', { add: [name], remove: [] });
    await tracker.changeLabels('2', { add: ['E'], remove: [] });
    for (const marker of [...names, 'e']) await tracker.ensureComment('1', marker, 'Text');
    expect(await tracker.labelledIssues('go')).toHaveLength(5);
    expect(await repo.labels(2)).toEqual(['e', 'go']);
    expect((await tracker.labelEvents('1')).map(({ label }) => label)).toEqual(['go', ...names]);
    expect(await tracker.comments('1')).toHaveLength(5);
  });

  test('an organisation’s label counts, and a read-only team needs the allow-list or an administrator', async () => {
    const { maintainer, outsider } = gitea;
    await maintainer.api('POST', '/orgs', { username: 'acme' });
    const repo = await gitea.createRepo({ org: 'acme', files: {} });
    const { id } = await maintainer.api('POST', '/orgs/acme/labels', { name: 'AI', color: '#ededed' });
    await repo.api('POST', '/issues', { title: 'Labelled', labels: [id] });
    await repo.createIssue();
    const forge = open(repo);
    expect(await forge.issues.labelledIssues('ai')).toMatchObject([{ title: 'Labelled' }]);
    expect(await forge.issues.canWrite(maintainer)).toBe(true);

    const reader = await gitea.createUser('reader');
    const units_map = { 'repo.code': 'read', 'repo.issues': 'read', 'repo.pulls': 'read' };
    const team = await maintainer.api('POST', '/orgs/acme/teams', {
      name: 'readers',
      permission: 'read',
      includes_all_repositories: true,
      units_map,
    });
    await maintainer.api('PUT', `/teams/${team.id}/members/reader`);
    await expect(forge.issues.canWrite(reader)).rejects.toMatchObject(
      failure('forge_unauthorized', /GITHUB_USER_WHITELIST/),
    );
    expect(await forge.issues.canWrite(outsider)).toBe(false);
    expect(await forge.diagnose()).toContainEqual(expect.objectContaining({ status: 'problem' }));

    const verdicts = (each) => Promise.all([maintainer, reader, outsider].map(each.issues.canWrite));
    expect(await verdicts(open(repo, { GITHUB_USER_WHITELIST: '@Maintainer, outsider' }))).toEqual([
      true,
      false,
      false,
    ]);
    await repo.api('PUT', '/collaborators/bot', { permission: 'admin' });
    expect(await verdicts(forge)).toEqual([true, false, false]);
  });

  test('a reader is no writer, and a reading bot is told so', async () => {
    const repo = await gitea.createRepo({ files: {}, botAccess: 'read' });
    await repo.api('PUT', '/collaborators/outsider', { permission: 'read' });
    const forge = open(repo);
    expect(await forge.issues.canWrite(gitea.outsider)).toBe(false);
    expect(await forge.diagnose()).toMatchObject([{ status: 'problem', detail: 'The credentials cannot push.' }]);
    const labelling = forge.issues.changeLabels(String(await repo.createIssue()), { add: ['x'], remove: [] });
    await expect(labelling).rejects.toMatchObject(failure('forge_unauthorized', /GITEA_TOKEN/));
  });

  test('a deleted account is an unknown author', async () => {
    const repo = await gitea.createRepo({ files: {} });
    const leaver = await gitea.createUser('leaver');
    const number = await repo.createIssue({ as: leaver });
    await repo.comment(number, 'Bye', leaver);
    await gitea.admin.api('DELETE', '/admin/users/leaver');
    expect(await open(repo).issues.issue(String(number))).toMatchObject({ author: null });
    expect(await open(repo).issues.comments(String(number))).toMatchObject([{ author: null }]);
  });

  test('a renamed repository is still read and written', async () => {
    const repo = await gitea.createRepo({ files: {} });
    const number = await repo.createIssue();
    await repo.api('PATCH', '', { name: 'renamed' });
    const { issues: tracker } = open(repo);
    await tracker.ensureComment(String(number), 'status', 'Hello');
    expect(await tracker.comments(String(number))).toHaveLength(1);
    expect(await forgesWith(gitea.env).locate(repo.url)).toMatchObject({ name: 'maintainer/renamed' });
  });

  describe('a private repository', () => {
    let repo;
    beforeAll(async () => {
      repo = await gitea.createRepo({ files: {}, private: true });
      await repo.api('PUT', '/collaborators/outsider', { permission: 'read' });
    });

    test('a change that no writer’s action explains counts as an edit', async () => {
      const { issues: tracker } = open(repo);
      const number = await repo.createIssue({ body: 'Harmless', labels: ['go'], as: gitea.outsider });
      const [{ at }] = await tracker.labelEvents(String(number));
      await tracker.ensureComment(String(number), 'status', 'Started');
      const [{ updatedAt }] = await tracker.comments(String(number));
      const editedAt = async (time: number) =>
        tracker.editedByOutsiderSince({ ...(await tracker.issue(String(number))), updatedAt: time }, at);
      expect(await editedAt(updatedAt)).toBe(false);
      await expect
        .poll(
          async () => {
            await repo.editIssue(number, { body: `Edited ${Date.now()}` }, gitea.outsider);
            return editedAt((await tracker.issue(String(number))).updatedAt);
          },
          { interval: 300 },
        )
        .toBe(true);
      await repo.comment(number, 'Nothing to see', gitea.outsider);
      expect(await editedAt((await tracker.issue(String(number))).updatedAt)).toBe(true);
    });

    test('an attachment is fetched within its limit, and never from another host', async () => {
      const number = await repo.createIssue();
      const body = new FormData();
      body.set('attachment', new Blob(['0123456789']), 'notes.txt');
      const upload = `${gitea.url}/api/v1/repos/${repo.fullName}/issues/${number}/assets`;
      const { uuid } = await (
        await fetch(upload, { method: 'POST', body, headers: { authorization: `token ${gitea.maintainer.token}` } })
      ).json();
      const { issues: tracker } = open(repo);
      const elsewhere = await faultyProxy(gitea.url);
      const links = [`/attachments/${uuid}`, `attachments/${uuid}`, `${repo.url}/attachments/${uuid}`];
      const foreign = `${elsewhere.url}/attachments/${uuid}`;
      expect(
        tracker.attachmentLinks(`![a](${links[0]}) <img src="${links[1]}">\r\n${links[2]} ![b](${foreign})`),
      ).toEqual(links);
      expect((await tracker.issue(String(number))).uploads).toEqual([links[0]]);
      for (const link of links) {
        expect(await tracker.attachment(String(number), link, 10)).toEqual({
          name: 'notes.txt',
          contentType: 'text/plain',
          data: Buffer.from('0123456789'),
        });
      }
      await expect(tracker.attachment(String(number), links[0], 9)).rejects.toMatchObject(failure('too_large'));
      expect(await tracker.attachment(String(number), foreign, 10)).toBeNull();
      expect(
        await tracker.attachment(String(number), '/attachments/00000000-0000-0000-0000-000000000000', 10),
      ).toBeNull();
      expect(elsewhere.seen).toEqual([]);
    });

    test('its webhook is verified and read as Gitea’s', async () => {
      const deliveries = [];
      const target = await serve(async (request, response) => {
        deliveries.push({
          headers: new Headers(request.headers as Record<string, string>),
          body: await buffer(request),
        });
        response.end();
      });
      await repo.addWebhook(target, 'hush');
      const number = await repo.createIssue({ title: 'Héllo' });
      await expect.poll(() => deliveries.length).toBeGreaterThan(0);
      const [{ headers, body }] = deliveries;
      expect(forgesWith(gitea.env).readWebhook('hush', headers, body)).toEqual({
        repository: { forge: 'gitea', name: repo.fullName },
        about: { issueKey: String(number) },
      });
    });
  });

  test('a rule that keeps us from pushing is named', async () => {
    const repo = await gitea.createRepo({ files: {}, botAccess: 'admin' });
    await repo.api('POST', '/branch_protections', { rule_name: 'pull**' });
    const rules = (headBranch) =>
      open(repo).pullRequests.brokenRules({ headBranch, baseBranch: 'main', signed: true, authorEmail: '' });
    expect(await rules('pullwright/1-fix')).toMatchObject([
      { status: 'problem', detail: expect.stringContaining('pull**') },
    ]);
    expect(await rules('other/1-fix')).toEqual([]);
  });

  test.each([false, true])(
    'the end of a failed Actions job’s log is read, in a private repository only by its owner (private: %s)',
    async (isPrivate) => {
      const workflow = 'on: push\njobs:\n  unit:\n    runs-on: test\n    steps:\n      - run: npm test\n';
      const repo = await gitea.createRepo({ files: {}, private: isPrivate });
      const commit = await repo.commit({ '.gitea/workflows/ci.yml': workflow });
      // The test plays the runner.
      let login = {};
      const call = async (method: string, body: object) => {
        const headers = { 'content-type': 'application/json', ...login };
        const url = `${gitea.url}/api/actions/runner.v1.RunnerService/${method}`;
        return (await fetch(url, { method: 'POST', headers, body: JSON.stringify(body) })).json();
      };
      const { token } = await repo.api('POST', '/actions/runners/registration-token');
      const { runner } = await call('Register', { name: 'test', token, labels: ['test'] });
      login = { 'x-runner-uuid': runner.uuid, 'x-runner-token': runner.token };
      const task = await vi.waitUntil(async () => (await call('FetchTask', {})).task, { timeout: 60_000 });
      const rows = ['First line', 'Expected 2, got 3'].map((content) => ({ time: new Date().toISOString(), content }));
      await call('UpdateLog', { taskId: task.id, rows, noMore: true });
      await call('UpdateTask', {
        state: { id: task.id, result: 'RESULT_FAILURE', stoppedAt: new Date().toISOString() },
      });

      const { pullRequests } = open(repo);
      await expect.poll(() => pullRequests.checks(commit)).toMatchObject([{ state: 'failure' }]);
      const [check] = await pullRequests.checks(commit);
      expect(check.url).toContain(`${repo.url}/actions/runs/`);
      expect(await pullRequests.checkLog(check, 18)).toBe(isPrivate ? null : 'Expected 2, got 3\n');
      const asOwner = forgesWith({ ...gitea.env, GITEA_TOKEN: gitea.maintainer.token });
      const owned = asOwner.open({ forge: 'gitea', name: repo.fullName }).pullRequests;
      expect(await owned.checkLog(check, 18)).toBe('Expected 2, got 3\n');
    },
  );

  test('sign-in gives the user’s id, and needs no token', async () => {
    const redirectUri = 'http://127.0.0.1/callback';
    const app = await gitea.admin.api('POST', '/user/applications/oauth2', {
      name: 'Pullwright',
      redirect_uris: [redirectUri],
      confidential_client: true,
    });
    const minted = [];
    const client = { clientId: app.client_id, clientSecret: app.client_secret, redirectUri };
    const signIn = forgesWith({ GITEA_URL: gitea.url }, (token) => minted.push(token)).signIn('gitea', client);
    const cookies = new Map();
    async function visit(url: string, form?: Record<string, string>) {
      const body = form && new URLSearchParams({ ...form, _csrf: cookies.get('_csrf') });
      const headers = { cookie: [...cookies].map((pair) => pair.join('=')).join('; ') };
      const response = await fetch(url, { method: form ? 'POST' : 'GET', body, headers, redirect: 'manual' });
      for (const line of response.headers.getSetCookie()) cookies.set(...(line.split(/[=;]/, 2) as [string, string]));
      return response;
    }
    const codeVerifier = 'v'.repeat(43);
    await visit(`${gitea.url}/user/login`);
    await visit(`${gitea.url}/user/login`, { user_name: 'outsider', password: gitea.outsider.password });
    await visit(
      signIn.authorizeUrl({
        state: 'xyz',
        codeChallenge: createHash('sha256').update(codeVerifier).digest('base64url'),
      }),
    );
    const grant = {
      client_id: app.client_id,
      redirect_uri: redirectUri,
      state: 'xyz',
      scope: 'read:user',
      granted: 'true',
    };
    const code = new URL(
      (await visit(`${gitea.url}/login/oauth/grant`, grant)).headers.get('location'),
    ).searchParams.get('code');

    await expect(signIn.identify({ code, codeVerifier: 'w'.repeat(43) })).rejects.toMatchObject(
      failure('unauthenticated'),
    );
    expect(await signIn.identify({ code, codeVerifier })).toMatchObject({
      id: gitea.outsider.id,
      login: 'outsider',
      name: null,
    });
    expect(minted).toHaveLength(1);
  });
});
