import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { strToU8, zipSync } from 'fflate';
import { onTestFinished } from 'vitest';
import { writeFiles } from './git.js';
import { tempDir } from './temp.js';

type Texts = Record<string, string>;

/** An npm registry at its root and a Python index at `/simple`, on loopback. Every package has the version 1.0.0. */
export async function startRegistry() {
  const routes = new Map<string, { type: string; body: string | Uint8Array }>();
  const server = createServer(({ url = '' }, response) => {
    const route = routes.get(url);
    response
      .writeHead(route ? 200 : 404, { 'content-type': route?.type ?? 'application/json' })
      .end(route?.body ?? '{}');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close().closeAllConnections();
  });
  const { port } = server.address() as AddressInfo;
  const url = `http://127.0.0.1:${port}`;

  function addNodePackage(name: string, fields: object, files: Texts) {
    const manifest = { name, version: '1.0.0', ...fields };
    const dir = tempDir();
    writeFiles(`${dir}/package`, { 'package.json': JSON.stringify(manifest), ...files });
    const body = execFileSync('tar', ['--mode=755', '-czf', '-', '-C', dir, 'package']);
    const path = `/${name}/-/${name}-1.0.0.tgz`;
    const integrity = `sha512-${createHash('sha512').update(body).digest('base64')}`;
    const dist = { tarball: url + path, integrity, shasum: createHash('sha1').update(body).digest('hex') };
    const versions = { '1.0.0': { ...manifest, dist } };
    const listing = { name, 'dist-tags': { latest: '1.0.0' }, versions, time: { '1.0.0': '2020-01-01T00:00:00Z' } };
    routes.set(path, { type: 'application/octet-stream', body });
    routes.set(`/${name}`, { type: 'application/json', body: JSON.stringify(listing) });
  }

  function addWheel(name: string, files: Texts) {
    const info = `${name}-1.0.0.dist-info`;
    const texts = {
      ...files,
      [`${info}/METADATA`]: `Metadata-Version: 2.1\nName: ${name}\nVersion: 1.0.0\n`,
      [`${info}/WHEEL`]: 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n',
    };
    const record = [...Object.keys(texts), `${info}/RECORD`].map((path) => `${path},,\n`).join('');
    const entries = Object.entries({ ...texts, [`${info}/RECORD`]: record });
    const body = zipSync(Object.fromEntries(entries.map(([path, text]) => [path, strToU8(text)])));
    const file = `${name}-1.0.0-py3-none-any.whl`;
    routes.set(`/${file}`, { type: 'application/octet-stream', body });
    routes.set(`/simple/${name}/`, { type: 'text/html', body: `<!DOCTYPE html><a href="/${file}">${file}</a>` });
  }

  const portForwards = [{ name: 'registry', port, targetHost: '127.0.0.1', targetPort: port }];
  return { url, portForwards, addNodePackage, addWheel };
}
