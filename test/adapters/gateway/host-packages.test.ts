import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parse as parseToml } from 'smol-toml';
import { expect, test } from 'vitest';
import { parse as parseYaml } from 'yaml';
import { tempDir } from '../../support/temp.js';
import { ask, openGateway, recordingServer } from './harness.js';

function homeWith(files) {
  const home = tempDir();
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(home, path)), { recursive: true });
    writeFileSync(join(home, path), content, { mode: 0o755 });
  }
  return home;
}

test("the host's registries are passed in without their credentials", async () => {
  const HOME = homeWith({
    '.npmrc': `\uFEFF; ours\r\nregistry = https://me:hunter22@\${MIRROR}/npm/\r\n@acme:registry=http://acme.test:8080\r\n//acme.test:8080/:_authToken=hunter22\r\n`,
    '.config/pip/pip.conf':
      '[global]\r\nindex_url: https://me:hunter22@pip.test/simple?token=hunter22\r\n# more\r\nextra-index-url =\r\n    http://one.test/simple\r\n    https://two.test/simple\r\n',
  });
  const env = { HOME, MIRROR: 'npm.test', PIP_CONFIG_FILE: '' };
  const { run } = await openGateway({ env });
  expect(JSON.stringify([run.env, run.homeFiles])).not.toContain('hunter22');
  expect(run.homeFiles['.npmrc']).toBe('registry=https://npm.test/npm/\n@acme:registry=http://acme.test:8080/\n');
  expect(parseYaml(run.homeFiles['.yarnrc.yml'])).toMatchObject({
    npmRegistryServer: 'https://npm.test/npm',
    npmScopes: { acme: { npmRegistryServer: 'http://acme.test:8080' } },
    unsafeHttpWhitelist: ['acme.test'],
  });
  expect(run.homeFiles['.config/pip/pip.conf']).toMatch(
    /index-url = https:\/\/pip.test\/simple\nextra-index-url = http:\/\/one.test\/simple https:\/\/two.test\/simple\ntrusted-host = .*one.test\n/,
  );
  expect(parseToml(run.homeFiles['.config/uv/uv.toml']).index).toContainEqual({
    url: 'https://pip.test/simple',
    default: true,
  });
});

test("a variable beats the user's file, which beats the installation's", async () => {
  const HOME = homeWith({
    'node/bin/node': '',
    'node/etc/npmrc': 'registry=https://global.test\n@a:registry=https://global.test\n@b:registry=https://global.test',
    '.npmrc': 'registry=https://user.test\n@a:registry=https://user.test',
  });
  const { run } = await openGateway({
    env: { HOME, PATH: join(HOME, 'node/bin'), NPM_CONFIG_REGISTRY: 'https://variable.test' },
  });
  expect(run.homeFiles['.npmrc']).toBe(
    'registry=https://variable.test/\n@a:registry=https://user.test/\n@b:registry=https://global.test/\n',
  );
});

test('a mirror on a private address is open in restricted mode, on its own port only', async () => {
  const mirror = await recordingServer();
  const gateway = await openGateway({
    env: { PIP_INDEX_URL: 'http://mirror.test:8081/simple' },
    names: { 'mirror.test': ['10.0.0.7'] },
    servers: { '10.0.0.7:8081': mirror.port },
    network: { mode: 'restricted' },
  });
  expect((await ask(gateway.ports[3128], 'http://mirror.test:8081/simple')).body).toBe('hello');
  expect((await ask(gateway.ports[3128], 'http://mirror.test/')).status).toBe(403);
});

test("a registry on the host's loopback gets a port", async () => {
  const mirror = await recordingServer();
  const gateway = await openGateway({
    env: { npm_config_registry: 'http://localhost:4873', PIP_INDEX_URL: 'http://127.0.0.1/simple' },
    names: { localhost: ['127.0.0.1'] },
    servers: { '127.0.0.1:4873': mirror.port, '127.0.0.1:80': mirror.port },
  });
  expect(gateway.run.homeFiles['.npmrc']).toBe('registry=http://localhost:4873/\n');
  expect(gateway.run.homeFiles['.config/pip/pip.conf']).toContain('http://127.0.0.1:3129/simple');
  for (const port of [4873, 3129]) expect((await ask(gateway.ports[port], '/')).body).toBe('hello');
});

test("only the certificates of the host's CA file are passed in", async () => {
  const block = (kind) => `-----BEGIN ${kind}-----\nQUJD\n-----END ${kind}-----\n`;
  const HOME = homeWith({ 'ca.pem': block('PRIVATE KEY') + block('CERTIFICATE') });
  const { run } = await openGateway({
    env: { NODE_EXTRA_CA_CERTS: join(HOME, 'ca.pem'), SSL_CERT_FILE: join(HOME, 'gone') },
  });
  expect(run.homeFiles[run.env.NODE_EXTRA_CA_CERTS.replace('/home/node/', '')]).toBe(block('CERTIFICATE'));
  expect(JSON.stringify(run.homeFiles)).not.toContain('PRIVATE KEY');
});
