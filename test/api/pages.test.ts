import { Hono } from 'hono';
import { expect, onTestFinished, test } from 'vitest';
import { defaultHeaders, servePages } from '../../src/api/pages.js';
import { Browser, startApi } from '../support/api.js';
import { writeFiles } from '../support/git.js';
import { tempDir } from '../support/temp.js';

test('a page address gives the UI under a strict policy, and a missing file or route does not', async () => {
  const api = await startApi();
  onTestFinished(() => api.stop());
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
