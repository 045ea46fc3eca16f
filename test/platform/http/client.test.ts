import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import { connect, createServer as createTcpServer } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Environment } from '../../../src/platform/config/index.js';
import { createHttpClient } from '../../../src/platform/http/index.js';
import { startApi } from '../../support/api.js';
import { runDue } from '../../support/scheduled.js';
import { tempDir } from '../../support/temp.js';

async function portOf(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return server.address().port;
}

function joinTo(port: number, client) {
  const upstream = connect(port, '127.0.0.1');
  for (const socket of [client, upstream]) socket.on('error', () => socket.destroy());
  client.pipe(upstream).pipe(client);
}

/** A site under a private authority, and a proxy that takes every name to it. */
async function company() {
  const dir = tempDir();
  const request =
    'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out ca.pem -subj /CN=site';
  const names = ['-addext', 'subjectAltName=DNS:forge.test,DNS:hooks.test,IP:127.0.0.1'];
  execFileSync('openssl', [...request.split(' '), ...names], { cwd: dir, stdio: 'ignore' });
  const ca = join(dir, 'ca.pem');
  const seen = { site: [], proxy: [] };
  const site = createSecureServer({ key: readFileSync(join(dir, 'key.pem')), cert: readFileSync(ca) }, (req, res) => {
    seen.site.push(`${req.method} ${req.url}`);
    res.setHeader('content-type', 'application/json').end('{"id":1,"login":"ada","access_token":"a-dummy-token"}');
  });
  const port = await portOf(site);
  const proxy = createServer((req, res) => res.end(`forwarded ${req.url}`)).on('connect', (req, client) => {
    seen.proxy.push([req.url, req.headers['proxy-authorization']].filter(Boolean).join(' '));
    client.write('HTTP/1.1 200 OK\r\n\r\n');
    joinTo(port, client);
  });
  return { dir, ca, seen, port, url: `https://127.0.0.1:${port}`, proxy: `127.0.0.1:${await portOf(proxy)}` };
}

const clientWith = (variables: object) => createHttpClient(new Environment({ HOME: tempDir(), ...variables }));

test('each variable that makes git trust an authority does the same here, and without one the error names it', async () => {
  const { dir, ca, url } = await company();
  await expect(clientWith({})(url)).rejects.toThrow(/self.signed certificate; set SSL_CERT_FILE/);
  const folder = join(dir, 'hashed');
  mkdirSync(folder);
  copyFileSync(ca, join(folder, '0123abcd.0'));
  const trusting = { SSL_CERT_FILE: ca, GIT_SSL_CAINFO: ca, NODE_EXTRA_CA_CERTS: ca, SSL_CERT_DIR: folder };
  for (const [name, value] of Object.entries(trusting)) {
    expect((await clientWith({ [name]: value })(url)).status, name).toBe(200);
  }
});

test('a request takes the proxy that git would take', async () => {
  const { ca, url, seen, port, proxy } = await company();
  const routeWith = async (variables: object) => {
    await (await clientWith({ SSL_CERT_FILE: ca, ...variables })(url)).text();
    return seen.proxy.splice(0);
  };
  const target = `127.0.0.1:${port}`;
  expect(await routeWith({ https_proxy: proxy })).toEqual([target]);
  expect(await routeWith({ ALL_PROXY: proxy })).toEqual([target]);
  expect(await routeWith({ HTTPS_PROXY: `http://me:p%40ss@${proxy}` })).toEqual([`${target} Basic ${btoa('me:p@ss')}`]);
  expect(await routeWith({ HTTP_PROXY: proxy })).toEqual([]);
  expect(await routeWith({ HTTPS_PROXY: proxy, NO_PROXY: 'example.com, 127.0.0.0/8' })).toEqual([]);
  const plain = await clientWith({ HTTP_PROXY: proxy })('http://forge.test/x');
  expect(await plain.text()).toBe('forwarded http://forge.test/x');
});

test('ALL_PROXY may be SOCKS5', async () => {
  const { ca, port } = await company();
  const socks = createTcpServer(async (client) => {
    for (const answer of [
      [5, 0],
      [5, 0, 0, 1, 0, 0, 0, 0, 0, 0],
    ]) {
      await once(client, 'data');
      client.write(Buffer.from(answer));
    }
    joinTo(port, client);
  });
  const http = clientWith({ SSL_CERT_FILE: ca, ALL_PROXY: `socks5h://127.0.0.1:${await portOf(socks)}` });
  expect((await http('https://forge.test/')).status).toBe(200);
});

test('the proxy and the authority in .env serve the forge, its sign-in and the inbox webhook', async () => {
  const { dir, ca, seen, proxy } = await company();
  mkdirSync(join(dir, 'data'));
  writeFileSync(join(dir, 'data/.env'), `HTTPS_PROXY=${proxy}\nNODE_EXTRA_CA_CERTS=${ca}\n`);
  const api = await startApi({ GITEA_URL: 'https://forge.test', GITEA_TOKEN: 'dummy-token' }, { beside: dir });
  onTestFinished(() => api.stop());
  const { db, forges, inbox, inboxWebhook } = api.instance;

  const signIn = forges.signIn('gitea', { clientId: 'id', clientSecret: 'secret', redirectUri: api.url });
  expect(await signIn.identify({ code: 'code', codeVerifier: 'verifier' })).toMatchObject({ login: 'ada' });
  await inboxWebhook.set({ url: 'https://hooks.test/in', format: 'json', minSeverity: 'info' });
  await inbox.add(db, { key: 'one', severity: 'info', title: 'Hello', body: '' });
  await runDue(api.instance, 'inbox-webhook');

  expect(seen.site).toEqual(['POST /login/oauth/access_token', 'GET /api/v1/user', 'POST /in']);
  expect([...new Set(seen.proxy)]).toEqual(['forge.test:443', 'hooks.test:443']);
});
