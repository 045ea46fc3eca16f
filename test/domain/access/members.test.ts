import { Hono } from 'hono';
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { defaultHeaders, servePages } from '../../../src/app/api/pages.js';
import { createClient, OWNER_ID } from '../../../src/contract/index.js';
import { startApi, type TestApi } from '../../support/api.js';
import { makeRepository, writeFiles } from '../../support/git.js';
import { Browser } from '../../support/http.js';
import { tempDir } from '../../support/temp.js';

let api: TestApi;
beforeAll(async () => {
  api = await startApi();
});
afterAll(() => api.stop());

const refusal = (code: string) => ({ code });

function later(ms: number) {
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + ms });
  onTestFinished(() => void vi.useRealTimers());
}

test("the owner's first link works once, and later starts print none", async () => {
  const link = (await api.instance.access.links.firstLink(api.url)) ?? '';
  const browsers = [new Browser(api.url), new Browser(api.url)];
  const answers = await Promise.all(browsers.map((browser) => browser.redeem(link)));
  expect(answers.map(({ status }) => status).sort()).toEqual([200, 401]);

  const winner = answers.findIndex(({ status }) => status === 200);
  expect(answers[winner].headers.get('Set-Cookie')).toMatch(/HttpOnly; SameSite=Lax/);
  expect(await browsers[winner].member()).toMatchObject({ id: OWNER_ID, role: 'administrator' });
  expect(await api.instance.access.links.firstLink(api.url)).toBeNull();
});

test('a cookie changes nothing without the header that only our pages can send, and nothing after sign-out', async () => {
  const { browser } = await api.invite({ role: 'administrator' });
  const change = ['PUT', '/api/config/settings/daily_max_cost_usd', { value: 5 }] as const;
  expect((await browser.call(...change, {})).status).toBe(401);
  expect((await browser.call('POST', '/api/auth/sign-out', {}, {})).status).toBe(403);
  expect((await browser.call('POST', '/api/auth/link', { code: 'any' }, {})).status).toBe(403);
  expect((await browser.call(...change)).status).toBe(200);

  const copy = new Browser(api.url);
  for (const [name, value] of browser.cookies) copy.cookies.set(name, value);
  await browser.call('POST', '/api/auth/sign-out');
  expect(await copy.member()).toBeNull();
});

test('a demotion holds from the next request, and takes back the links that they made', async () => {
  const { id, client } = await api.invite({ role: 'administrator' });
  const invitation = await client.createInvitation({ name: 'Me again', role: 'administrator' });
  await expect(client.createSignInLink({ id: OWNER_ID })).rejects.toMatchObject(refusal('forbidden'));
  const { access, db } = api.instance;
  expect(await access.holdAdministrator(db, id)).toBe(true);

  const { repository } = await api.owner.addRepository({ source: makeRepository() });
  await api.owner.updateMember({ id, role: 'member', repositories: [repository.name] });
  await expect(client.listMembers({})).rejects.toMatchObject(refusal('forbidden'));
  expect((await new Browser(api.url).redeem(invitation.url)).status).toBe(401);
  expect([await access.isAdministrator(id), await access.holdAdministrator(db, id)]).toEqual([false, false]);
  expect([await access.mayUse(id, repository.id), await access.mayUse(id, 'another')]).toEqual([true, false]);

  await api.owner.removeMember({ id });
  await expect(client.listTasks({})).rejects.toMatchObject(refusal('unauthenticated'));
  expect(await access.mayUse(id, repository.id)).toBe(false);
});

test('the last administrator stays', async () => {
  await expect(api.owner.removeMember({ id: OWNER_ID })).rejects.toMatchObject(refusal('conflict'));
  await expect(api.owner.updateMember({ id: OWNER_ID, role: 'member' })).rejects.toMatchObject(refusal('conflict'));
});

test('a token is stored hashed, can be read-only, expires, and is revoked only by its holder', async () => {
  const { client, browser } = await api.invite();
  const { id, secret } = await client.createToken({ name: 'Prometheus', readOnly: true, expiresInDays: 1 });
  const stored = JSON.stringify(await api.instance.db.selectFrom('credentials').selectAll().execute());
  for (const value of [secret, ...browser.cookies.values()]) expect(stored).not.toContain(value);

  const reader = createClient({ url: api.url, token: secret });
  await reader.listTasks({});
  await expect(reader.createToken({ name: 'More' })).rejects.toMatchObject(refusal('forbidden'));
  await expect(api.owner.revokeToken({ id })).rejects.toMatchObject(refusal('not_found'));
  const [script, listed] = (await client.listTokens({})).tokens;
  expect(listed).toMatchObject({ id, lastUsedAt: expect.any(String) });

  later(86_400_001);
  await expect(reader.listTasks({})).rejects.toMatchObject(refusal('unauthenticated'));
  await client.revokeToken({ id: script.id });
  await expect(client.listTasks({})).rejects.toMatchObject(refusal('unauthenticated'));
});

test('an invitation is no token, and ends when it is withdrawn or old', async () => {
  const withdrawn = await api.owner.createInvitation({ name: 'One' });
  const old = await api.owner.createInvitation({ name: 'Two' });
  const asToken = createClient({ url: api.url, token: new URL(old.url).hash.slice(1) });
  await expect(asToken.listTasks({})).rejects.toMatchObject(refusal('unauthenticated'));
  await api.owner.revokeInvitation({ id: withdrawn.id });
  expect((await api.owner.listInvitations({})).invitations).toMatchObject([{ name: 'Two' }]);
  expect((await new Browser(api.url).redeem(withdrawn.url)).status).toBe(401);
  later(7 * 86_400_000 + 1);
  expect((await new Browser(api.url).redeem(old.url)).status).toBe(401);
});

test('the audit trail has who changed what, and no secret', async () => {
  const { client, id: memberId } = await api.invite({ name: 'Ada', role: 'administrator' });
  await client.addAgent({ alias: 'mine', type: 'command', command: 'go --key hush', envVars: { KEY: 'hush' } });
  await client.setInboxWebhook({ url: 'http://127.0.0.1:1/hush', format: 'slack' });
  await client.removeInboxWebhook({});
  await client.updateSetting({ key: 'agent_network_mode', value: 'restricted' });
  await client.listSettings({});
  await expect(client.removeAgent({ alias: 'nobody' })).rejects.toThrow();

  const { events, next } = await api.owner.listAuditEvents({ limit: 4 });
  expect(events).toMatchObject([
    { memberId, actor: 'Ada', action: 'updateSetting', details: { key: 'agent_network_mode', value: 'restricted' } },
    { action: 'removeInboxWebhook' },
    { action: 'setInboxWebhook', details: { url: '[REDACTED]', format: 'slack' } },
    { action: 'addAgent', details: { alias: 'mine', envVars: '[REDACTED]' } },
  ]);
  expect(JSON.stringify(events)).not.toContain('hush');
  const earlier = await api.owner.listAuditEvents({ before: next ?? undefined, limit: 2 });
  expect(earlier.events.map(({ action }) => action)).toEqual(['createToken', 'signIn']);
});

test('ten failed sign-ins in a minute are the limit, however they are sent', async () => {
  later(120_000);
  const browser = new Browser(api.url);
  const answers = await Promise.all(Array.from({ length: 15 }, () => browser.redeem(`${api.url}#mistyped`)));
  expect(answers.filter(({ status }) => status === 401)).toHaveLength(10);
  expect(Number(answers.find(({ status }) => status === 429)?.headers.get('Retry-After'))).toBeGreaterThan(0);

  later(60_000);
  expect((await browser.redeem((await api.owner.createSignInLink({ id: OWNER_ID })).url)).status).toBe(200);
});

test('a page address gives the UI under a strict policy, and a missing file or route does not', async () => {
  const dir = tempDir();
  writeFiles(dir, { 'web/index.html': 'the page', 'web/assets/main-1a2b.js': 'the script', 'beside.txt': 'private' });
  const app = new Hono().use(defaultHeaders);
  servePages(app, api.instance, `${dir}/web`);

  for (const path of ['/', '/tasks/3f2a', '/repositories/acme%2Fshop.js']) {
    const page = await app.request(path, { headers: { Accept: 'text/html' } });
    expect([path, await page.text(), page.headers.get('Cache-Control')]).toEqual([path, 'the page', 'no-store']);
    const policy = page.headers.get('Content-Security-Policy');
    expect(policy).toMatch(/script-src 'self';.*frame-ancestors 'none'; form-action 'self' https:\/\/github.com$/);
    expect(policy).not.toContain('unsafe');
  }
  const script = await app.request('/assets/main-1a2b.js');
  expect(script.headers.get('Content-Type')).toContain('javascript');
  expect(script.headers.get('Cache-Control')).toContain('immutable');
  for (const path of ['/assets/gone.js', '/robots.txt', '/api/nothing', '/..%2Fbeside.txt']) {
    expect([path, (await app.request(path)).status]).toEqual([path, 404]);
  }
});

test('behind a proxy, links have the public address, and each client has its own limit', async () => {
  const api = await startApi({ PROPR_PUBLIC_URL: 'https://pullwright.test/' });
  onTestFinished(() => api.stop());
  const { url } = await api.owner.createInvitation({ name: 'Mia' });
  expect(url).toMatch(/^https:\/\/pullwright.test\/sign-in#/);
  const redeem = (code: string, client: string) =>
    api.app.request(
      'http://pullwright.test/api/auth/link',
      {
        method: 'POST',
        body: JSON.stringify({ code }),
        headers: { 'X-Pullwright-CSRF': '1', 'X-Forwarded-For': client },
      },
      { incoming: { socket: { remoteAddress: '127.0.0.1' } } },
    );
  const failures = await Promise.all(
    Array.from({ length: 21 }, (_, index) => redeem('old', `192.0.2.${index}, 192.0.2.200`)),
  );
  expect(failures.map(({ status }) => status)).toContain(429);
  expect((await redeem(new URL(url).hash.slice(1), '192.0.2.201')).headers.get('Set-Cookie')).toContain('Secure');

  const tunnelled = await new Browser(api.url).redeem((await api.owner.createInvitation({ name: 'Max' })).url);
  expect(tunnelled.headers.get('Set-Cookie')).not.toContain('Secure');
});
