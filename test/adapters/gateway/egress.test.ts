import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { PassThrough } from 'node:stream';
import { describe, expect, test } from 'vitest';
import { ask, echoServer, listen, openGateway, PUBLIC, PUBLIC_V6, recordingServer, talk } from './harness.js';

const tunnel = (gateway, target, payload = 'ping') =>
  talk(gateway.ports[3128], `CONNECT ${target} HTTP/1.1\r\nHost: ${target}\r\n\r\n${payload}`);
const ECHOED = 'HTTP/1.1 200 Connection Established\r\n\r\necho ping';
const names = { 'a.test': [PUBLIC], 'b.zone.test': [PUBLIC], 'github.com': [PUBLIC], 'inner.test': ['10.0.0.5'] };

describe('open mode', () => {
  test('tunnels to the address that it checked, after one look-up', async () => {
    const gateway = await openGateway({ names, servers: { [`${PUBLIC}:22`]: await echoServer() } });
    expect(await tunnel(gateway, 'A.test.:22')).toBe(ECHOED);
    expect(gateway).toMatchObject({ resolved: ['a.test'], dialled: [`${PUBLIC}:22`], denials: [] });
  });

  test('carries a large transfer whole, and falls back to the next address', async () => {
    const servers = { [`${PUBLIC_V6}:443`]: await echoServer() };
    const gateway = await openGateway({ names: { 'a.test': [PUBLIC_V6, PUBLIC] }, servers });
    expect((await tunnel(gateway, 'a.test:443', 'x'.repeat(5e6))).length).toBe(ECHOED.length - 4 + 5e6);
    expect(gateway.dialled).toEqual([`${PUBLIC}:443`, `${PUBLIC_V6}:443`]);
  });

  test('forwards plain HTTP under the checked name, without its hop headers', async () => {
    const site = await recordingServer();
    const gateway = await openGateway({ names, servers: { [`${PUBLIC}:80`]: site.port } });
    const headers = { host: 'other.test', 'proxy-authorization': 'x', 'transfer-encoding': 'chunked', kept: 'yes' };
    const answer = await ask(gateway.ports[3128], 'http://a.test/x?y=%2F', { method: 'DELETE', headers, body: 'data' });
    expect(answer).toMatchObject({ status: 200, body: 'hello' });
    expect(site.requests).toMatchObject([{ url: '/x?y=%2F', body: 'data', headers: { host: 'a.test', kept: 'yes' } }]);
    expect(site.requests[0].headers).not.toHaveProperty('proxy-authorization');
  });

  test('refuses internal addresses however they are named, and dials nothing', async () => {
    const gateway = await openGateway({ names: { ...names, 'mixed.test': [PUBLIC, '::ffff:192.168.0.1'] } });
    for (const host of ['127.0.0.1', '2130706433', '[::1]', '[::ffff:a00:1]', '0.0.0.0', 'inner.test', 'mixed.test']) {
      expect(await tunnel(gateway, `${host}:80`)).toMatch(/^HTTP\/1.1 403 .*agent_network_allow/);
      expect((await ask(gateway.ports[3128], `http://${host}/`)).status).toBe(403);
    }
    expect(gateway.dialled).toEqual([]);
    expect(gateway.denials).toHaveLength(6);
    expect(gateway.denials[4].reason).toContain('adding 10.0.0.5:80');
  });

  test("only an address on the instance's list opens a private network", async () => {
    const world = { names, servers: { '10.0.0.5:443': await echoServer() } };
    const others = await openGateway({
      ...world,
      network: { mode: 'restricted', allow: ['10.0.0.5'], instanceAllow: ['inner.test'] },
    });
    expect(await tunnel(others, 'inner.test:443')).toContain(' 403 ');
    expect(await tunnel(others, '10.0.0.5:443')).toContain(' 403 ');
    const listed = await openGateway({ ...world, network: { instanceAllow: ['10.0.0.5'] } });
    expect(await tunnel(listed, 'inner.test:443')).toBe(ECHOED);
    expect(await tunnel(listed, 'inner.test:22')).toContain(' 403 ');
  });

  test('explains what it cannot reach or understand, without calling it a denial', async () => {
    const hangsUp = await listen(createServer((socket) => socket.resetAndDestroy()));
    const gateway = await openGateway({ names, servers: { [`${PUBLIC}:80`]: hangsUp } });
    expect(await tunnel(gateway, 'unknown.test:443')).toMatch(/^HTTP\/1.1 502 .*unknown.test is not known/);
    expect(await tunnel(gateway, 'a.test:443')).toMatch(/^HTTP\/1.1 502 .*was refused/);
    expect((await ask(gateway.ports[3128], 'http://a.test/')).status).toBe(502);
    expect(await tunnel(gateway, 'a.test')).toContain(' 400 ');
    expect((await ask(gateway.ports[3128], '/')).status).toBe(400);
    expect(await talk(gateway.ports[3128], 'not http\r\n\r\n')).toContain(' 400 ');
    expect(gateway.denials).toEqual([]);
  });
});

describe('restricted mode', () => {
  test('allows common, listed and approved hosts, and refuses others before any look-up', async () => {
    const approved = [];
    const gateway = await openGateway({
      names,
      servers: { [`${PUBLIC}:443`]: await echoServer() },
      network: { mode: 'restricted', allow: ['*.zone.test'] },
      approvedHosts: async () => approved,
    });
    for (const target of ['a.test:443', 'a.test:443', 'github.com:22']) {
      expect(await tunnel(gateway, target)).toMatch(/^HTTP\/1.1 403 .*not on the allowlist/);
    }
    expect(gateway).toMatchObject({ resolved: [], denials: [{ host: 'a.test', port: 443 }, { port: 22 }] });
    approved.push('a.test');
    for (const host of ['github.com', 'b.zone.test', 'a.test'])
      expect(await tunnel(gateway, `${host}:443`)).toBe(ECHOED);
  });

  test('reports a bounded number of denials', async () => {
    const gateway = await openGateway({ network: { mode: 'restricted' } });
    for (let index = 0; index < 205; index++) await tunnel(gateway, `host${index}.test:443`);
    expect(gateway.denials).toHaveLength(200);
  });
});

describe("the worker's own proxy", () => {
  async function behindProxy(options = {}) {
    const parent = await recordingServer();
    const tunnels = [];
    parent.server.on('connect', ({ url, headers }, socket) => {
      tunnels.push([url, headers['proxy-authorization']]);
      socket.end(url.startsWith('blocked') ? 'HTTP/1.1 407 No\r\n\r\n' : 'HTTP/1.1 200 OK\r\n\r\nfrom the parent');
      socket.resume();
    });
    const gateway = await openGateway({
      env: { HTTPS_PROXY: 'http://me:p%40ss@10.0.0.1:8080', http_proxy: '10.0.0.1:8080', ...options.env },
      names,
      servers: { '10.0.0.1:8080': parent.port, [`${PUBLIC}:443`]: await echoServer() },
    });
    return { gateway, parent, tunnels };
  }

  test('carries tunnels and plain requests, also to names that only it can resolve', async () => {
    const { gateway, parent, tunnels } = await behindProxy();
    expect(await tunnel(gateway, 'outside.test:443', '')).toMatch(/200 Connection Established\r\n\r\nfrom the parent$/);
    expect(tunnels).toEqual([['outside.test:443', `Basic ${btoa('me:p@ss')}`]]);
    expect((await ask(gateway.ports[3128], 'http://a.test/x')).body).toBe('hello');
    expect(parent.requests[0].url).toBe('http://a.test/x');
    expect(await tunnel(gateway, 'blocked.test:443')).toMatch(/ 502 .*proxy answered 407/);
  });

  test('is no way round the address check', async () => {
    const { gateway, tunnels } = await behindProxy();
    expect(await tunnel(gateway, 'inner.test:443')).toContain(' 403 ');
    expect(await tunnel(gateway, 'intranet:443')).toContain(' 502 ');
    expect(tunnels).toEqual([]);
  });

  test.each([
    ['x.test, .zone.test', 'b.zone.test'],
    ['ZONE.test:443', 'b.zone.test'],
    ['*', 'a.test'],
    ['fd00::/8,93.184.0.0/16', PUBLIC],
  ])('is passed by when NO_PROXY is %j', async (NO_PROXY, host) => {
    const { gateway } = await behindProxy({ env: { NO_PROXY } });
    expect(await tunnel(gateway, `${host}:443`)).toBe(ECHOED);
  });

  test('must be an HTTP proxy, and its password is not shown', async () => {
    await expect(openGateway({ env: { HTTPS_PROXY: 'socks5://me:password@10.0.0.1' } })).rejects.toThrow(
      'HTTPS_PROXY is not valid; set it to the http or https address of a proxy.',
    );
  });
});

describe('ports', () => {
  const forward = (port) => ({ name: 'db', port, targetHost: 'inner.test', targetPort: 5432 });

  test('a forward reaches its target in either mode, and no other port takes its port', async () => {
    const gateway = await openGateway({
      names,
      servers: { '10.0.0.5:5432': await echoServer() },
      network: { mode: 'restricted' },
      portForwards: [forward(3129)],
      models: { upstreams: [], meter: {} },
    });
    expect(Object.keys(gateway.ports)).toEqual(['3128', '3129', '3130']);
    expect(await talk(gateway.ports[3129], 'ping')).toBe('echo ping');
    await expect(openGateway({ portForwards: [forward(3128)] })).rejects.toMatchObject({ code: 'invalid_config' });
  });

  test('connections past the limit are turned away', async () => {
    const { run } = await openGateway();
    const connections = Array.from({ length: 514 }, () => new PassThrough());
    for (const connection of connections) run.ports[0].accept(connection);
    expect(connections.filter((connection) => connection.destroyed)).toHaveLength(2);
  });

  test('closing cuts both ends of a tunnel', async () => {
    const server = createServer((socket) => socket.resume());
    const gateway = await openGateway({ names, servers: { [`${PUBLIC}:443`]: await listen(server) } });
    const client = connect(gateway.ports[3128], '127.0.0.1');
    client.write('CONNECT a.test:443 HTTP/1.1\r\n\r\n');
    const [[farEnd]] = await Promise.all([once(server, 'connection'), once(client, 'data')]);
    await gateway.run.close();
    await expect.poll(() => client.resume().destroyed && farEnd.destroyed).toBe(true);
  });
});
