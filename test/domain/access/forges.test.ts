import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { OWNER_ID } from '../../../src/contract/index.js';
import { resolveConnection } from '../../../src/domain/access/connection.js';
import { Environment } from '../../../src/platform/config/index.js';
import { startApi, type TestApi } from '../../support/api.js';
import { startFakeGitHub } from '../../support/fake-github.js';
import { type Gitea, type GiteaUser, giteaMissing, startGitea } from '../../support/gitea.js';
import { Browser } from '../../support/http.js';
import { tempDir } from '../../support/temp.js';

describe.skipIf(giteaMissing)('with a real Gitea', () => {
  let gitea: Gitea;
  let api: TestApi;
  beforeAll(async () => {
    [gitea, api] = await Promise.all([
      startGitea(),
      startApi({ PROPR_ADMIN_USERS: 'Maintainer', LOG_LEVEL: 'silent' }),
    ]);
  }, 180_000);
  afterAll(() => Promise.all([gitea.stop(), api.stop()]));

  /** Goes to Gitea, signs in and agrees there. Gives the address to which Gitea sends the browser back. */
  async function authorize(browser: Browser, user: GiteaUser, next = '/tasks') {
    const start = await browser.visit(`/api/auth/gitea?${new URLSearchParams({ next })}`);
    const address = new URL(start.headers.get('location') ?? '');
    const there = new Browser(gitea.url);
    const post = (path: string, form: object) =>
      there.visit(path, {
        method: 'POST',
        body: new URLSearchParams({ ...form, _csrf: there.cookies.get('_csrf') ?? '' }),
      });
    await there.visit('/user/login');
    await post('/user/login', { user_name: user.login, password: user.password });
    const known = (await there.visit(address.href)).headers.get('location');
    const grant = { ...Object.fromEntries(address.searchParams), granted: 'true' };
    return known ?? (await post('/login/oauth/grant', grant)).headers.get('location') ?? '';
  }

  async function signIn(user: GiteaUser, browser = new Browser(api.url), next?: string) {
    const landing = (await browser.visit(await authorize(browser, user, next))).headers.get('location');
    return { landing, member: await browser.member() };
  }

  test('a token is checked, stored encrypted, and works at once in every process', async () => {
    const other = await startApi({}, { beside: api.dir });
    onTestFinished(() => other.stop());
    const repo = await gitea.createRepo();
    await expect(api.owner.connectForge({ forge: 'gitea', url: gitea.url, token: 'mistyped' })).rejects.toThrow(
      'Nothing was stored',
    );
    const connection = await api.owner.connectForge({ forge: 'gitea', url: `${gitea.url}/`, token: gitea.bot.token });
    expect(connection).toMatchObject({ url: gitea.url, credentials: 'stored', signIn: null });
    await api.owner.addRepository({ source: repo.url });
    expect((await other.owner.listBranches({ repository: repo.fullName })).branches).toEqual(['main']);

    const sealed = await api.instance.db.selectFrom('vault').select('sealed').execute();
    const trail = JSON.stringify(await api.owner.listAuditEvents({}));
    expect(sealed.map((row) => row.sealed.toString('latin1')) + trail).not.toContain(gitea.bot.token);
  });

  test('people sign in by their numeric id, and a bootstrap name works once', async () => {
    const { callbackUrl } = (await api.owner.listForges({})).forges[1];
    const application = { name: 'Pullwright', redirect_uris: [callbackUrl], confidential_client: true };
    const made = await gitea.admin.api('POST', '/user/applications/oauth2', application);
    await api.owner.connectForge({ forge: 'gitea', clientId: made.client_id, clientSecret: made.client_secret });
    expect((await api.owner.getSession({})).signInMethods).toEqual([{ forge: 'gitea', url: '/api/auth/gitea' }]);

    const stranger = { landing: '/sign-in?error=not_a_member', member: null };
    expect(await signIn(gitea.outsider)).toEqual(stranger);
    const { landing, member } = await signIn(gitea.maintainer);
    expect([landing, member]).toMatchObject([
      '/tasks',
      { role: 'administrator', account: { id: gitea.maintainer.id } },
    ]);
    await api.owner.removeMember({ id: member.id });
    expect(await signIn(gitea.maintainer)).toEqual(stranger);

    const { secret } = await api.owner.createToken({ name: 'Prometheus', readOnly: true });
    const reader = new Browser(api.url);
    await reader.visit(await authorize(reader, gitea.outsider), { headers: { Authorization: `Bearer ${secret}` } });
    expect(await reader.member(), 'a token links no account').toBeNull();

    const invited = await api.invite();
    expect((await signIn(gitea.outsider, invited.browser, '//elsewhere.test')).landing).toBe('/');
    await gitea.admin.api('POST', '/admin/users/outsider/rename', { new_username: 'renamed' });
    const renamed = { ...gitea.outsider, login: 'renamed' };
    expect((await signIn(renamed)).member).toMatchObject({ id: invited.id, account: { login: 'renamed' } });

    const elsewhere = await new Browser(api.url).visit(await authorize(new Browser(api.url), renamed));
    expect(elsewhere.headers.get('location')).toBe('/sign-in?error=expired');
  });
});

test('a GitHub App is made from a manifest, and counts once it is installed', async () => {
  const github = await startFakeGitHub();
  const api = await startApi({ GITHUB_API_URL: github.env.GITHUB_API_URL });
  onTestFinished(async () => void (await Promise.all([api.stop(), github.stop()])));
  const { app } = github.server;
  const handle = github.server.handle.bind(github.server);
  const made = {
    id: Number(app.id),
    html_url: `${github.url}/github-apps/${app.slug}`,
    pem: app.keys.privateKey.export({ type: 'pkcs1', format: 'pem' }),
    client_id: 'Iv1.client',
    client_secret: 'the-client-secret',
  };
  vi.spyOn(github.server, 'handle').mockImplementation(async (request) =>
    request.url.endsWith('/api/v3/app-manifests/the-code/conversions')
      ? Response.json(made, { status: 201 })
      : handle(request),
  );
  const browser = new Browser(api.url);
  await browser.redeem((await api.owner.createSignInLink({ id: OWNER_ID })).url);

  const { action, manifest } = await api.owner.startGitHubApp({ organization: 'acme' });
  expect(action).toContain(`${github.url}/organizations/acme/settings/apps/new?state=`);
  const { redirect_url, setup_url } = JSON.parse(manifest);
  expect((await browser.visit(`${redirect_url}?code=the-code&state=another`)).status).toBe(403);
  const created = await browser.visit(`${redirect_url}${new URL(action).search}&code=the-code`);
  const installUrl = `${made.html_url}/installations/new`;
  expect(created.headers.get('location')).toBe(installUrl);
  expect((await api.owner.listForges({})).forges[0]).toMatchObject({ credentials: null, signIn: 'stored', installUrl });

  expect((await browser.visit(`${setup_url}?installation_id=1`)).status).toBe(400);
  expect((await browser.visit(`${setup_url}?installation_id=${app.installationId}`)).status).toBe(302);
  const { repository } = await api.owner.addRepository({ source: (await github.createRepo()).url });
  expect(repository.forge).toBe('github');

  await expect(api.owner.connectForge({ forge: 'github', url: api.url })).rejects.toMatchObject({ code: 'conflict' });
  await api.owner.disconnectForge({ forge: 'github' });
  await expect(api.owner.listBranches({ repository: repository.id })).rejects.toThrow('credentials are missing');
});

test('the environment wins, and no secret goes to an address that it did not come with', () => {
  const stored = { url: 'https://stored.test/api/v3', token: 'stored' };
  const variables = (env: object) =>
    resolveConnection(new Environment({ HOME: join(tempDir(), 'home'), ...env }), 'github', stored).variables;
  expect(variables({})).toEqual({ GITHUB_API_URL: stored.url, GH_TOKEN: 'stored' });
  expect(variables({ GITHUB_API_URL: `${stored.url}/` }).GH_TOKEN).toBe('stored');
  expect(variables({ GITHUB_API_URL: stored.url, GH_TOKEN: 'own' })).toEqual({ GITHUB_API_URL: stored.url });
  expect(variables({ GH_TOKEN: 'own' })).toEqual({ GITHUB_API_URL: 'https://api.github.com' });
  expect(variables({ GITHUB_API_URL: 'https://other.test' })).toEqual({ GITHUB_API_URL: 'https://other.test' });
});
