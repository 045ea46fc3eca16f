import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { strToU8, zipSync } from 'fflate';
import { onTestFinished } from 'vitest';
import { writeFiles } from './git.js';
import { tempDir } from './temp.js';

type Texts = Record<string, string>;

function packed(dir: string, top: string) {
  const options = ['--mode=755', `--transform=s,^\\.,${top},`, '--use-compress-program=gzip -1'];
  return execFileSync('tar', [...options, '-cf', '-', '-C', dir, '.'], { maxBuffer: 2 ** 28 });
}

/** An npm registry at its root and a Python index at `/simple`, on loopback. A package has the version 1.0.0 by default. */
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
    const dir = tempDir();
    writeFiles(dir, { 'package.json': JSON.stringify({ name, version: '1.0.0', ...fields }), ...files });
    addNodeFolder(dir);
  }

  function addNodeFolder(dir: string) {
    const manifest = JSON.parse(readFileSync(`${dir}/package.json`, 'utf8'));
    const { name, version } = manifest;
    const body = packed(dir, 'package');
    const path = `/${name}/-/${version}.tgz`;
    const integrity = `sha512-${createHash('sha512').update(body).digest('base64')}`;
    const dist = { tarball: url + path, integrity, shasum: createHash('sha1').update(body).digest('hex') };
    const versions = { [version]: { ...manifest, dist } };
    const listing = { name, 'dist-tags': { latest: version }, versions, time: { [version]: '2020-01-01T00:00:00Z' } };
    routes.set(path, { type: 'application/octet-stream', body });
    routes.set(`/${name.replace('/', '%2f')}`, { type: 'application/json', body: JSON.stringify(listing) });
  }

  /** As nodejs.org lays a release out, under `/node`. Its programs only print their version. */
  function addNodeRelease(version: string) {
    const dir = tempDir();
    writeFiles(dir, { 'bin/node': `#!/bin/sh\necho v${version}\n`, 'bin/npm': '#!/bin/sh\necho 10.0.0\n' });
    const name = `node-v${version}-linux-${process.arch}`;
    const body = packed(dir, name);
    const index = [{ version: `v${version}`, date: '2020-01-01', files: [`linux-${process.arch}`] }];
    const sums = `${createHash('sha256').update(body).digest('hex')}  ${name}.tar.gz\n`;
    routes.set('/node/index.json', { type: 'application/json', body: JSON.stringify(index) });
    routes.set(`/node/v${version}/SHASUMS256.txt`, { type: 'text/plain', body: sums });
    routes.set(`/node/v${version}/${name}.tar.gz`, { type: 'application/octet-stream', body });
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
  return { url, portForwards, addNodePackage, addNodeFolder, addNodeRelease, addWheel };
}
