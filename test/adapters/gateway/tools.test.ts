import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { connect } from 'node:net';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import which from 'which';
import { createSandboxes } from '../../../src/adapters/sandboxes/index.js';
import { Environment } from '../../../src/platform/config/index.js';
import { silentLogger } from '../../support/store.js';
import { tempDir } from '../../support/temp.js';
import { ask, openGateway, PUBLIC, recordingServer } from './harness.js';

/** Skips, with the reason, where a program is missing; in CI it runs and fails. */
function testWith(programs, name, body) {
  const missing = programs.filter((program) => !which.sync(program, { nothrow: true }));
  test(name, ({ skip }) => {
    skip(missing.length > 0 && process.env.CI !== 'true', `needs ${missing.join(', ')}`);
    return body();
  });
}

function certificate() {
  const dir = tempDir();
  const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -keyout key -out cert';
  const names = ['-subj', '/CN=site.test', '-addext', 'subjectAltName=DNS:site.test,DNS:mirror.test'];
  execFileSync('openssl', [...request.split(' '), ...names], { cwd: dir, stdio: 'ignore' });
  return { path: join(dir, 'cert'), cert: readFileSync(join(dir, 'cert')), key: readFileSync(join(dir, 'key')) };
}

const httpsServer = (tls, answer) => recordingServer(answer, (listener) => createServer(tls, listener));

const POM = (inner) => `<project><modelVersion>4.0.0</modelVersion>${inner}</project>`;
const PARENT = '<groupId>g</groupId><artifactId>parent</artifactId><version>1</version>';
const PAGES = {
  '/hello': ['text/plain', 'hello'],
  '/npm/left-pad': [
    'application/json',
    JSON.stringify({ name: 'left-pad', 'dist-tags': { latest: '9.9.9' }, versions: { '9.9.9': { version: '9.9.9' } } }),
  ],
  '/simple/demo/': ['text/html', '<a href="demo-7.7-py3-none-any.whl">demo-7.7-py3-none-any.whl</a>'],
  '/repo.git/info/refs': ['text/plain', `${'a'.repeat(40)}\trefs/heads/trunk\n`],
  '/repo.git/HEAD': ['text/plain', 'ref: refs/heads/trunk\n'],
  '/maven/g/parent/1/parent-1.pom': ['text/xml', POM(`${PARENT}<packaging>pom</packaging>`)],
};

function servePage({ url }, response) {
  const [type, body] = PAGES[url.split('?')[0]] ?? ['text/plain'];
  response.writeHead(body ? 200 : 404, { 'content-type': type }).end(body);
}

/** A restricted sandbox whose host has a private mirror and a CA of its own. */
async function restrictedSandbox(programs, files = {}) {
  const tls = certificate();
  const [secure, plain] = [await httpsServer(tls, servePage), await recordingServer(servePage)];
  const gateway = await openGateway({
    env: {
      npm_config_registry: 'https://mirror.test/npm/',
      PIP_INDEX_URL: 'https://mirror.test/simple',
      NODE_EXTRA_CA_CERTS: tls.path,
    },
    names: { 'site.test': [PUBLIC], 'mirror.test': ['10.0.0.7'] },
    servers: { [`${PUBLIC}:443`]: secure.port, [`${PUBLIC}:80`]: plain.port, '10.0.0.7:443': secure.port },
    network: { mode: 'restricted', allow: ['site.test'] },
  });
  const [home, workspace] = [tempDir(), tempDir()];
  for (const [root, contents] of [
    [home, gateway.run.homeFiles],
    [workspace, { ...files, 'site.pem': tls.cert }],
  ]) {
    for (const [path, content] of Object.entries(contents)) {
      mkdirSync(dirname(join(root, path)), { recursive: true });
      writeFileSync(join(root, path), content);
    }
  }
  const environment = new Environment({ HOME: tempDir(), PATH: process.env.PATH });
  const sandbox = await createSandboxes({ environment, logger: silentLogger })
    .get('bubblewrap')
    .start({ runId: randomUUID(), workspace, home, mounts: [], programs, ports: gateway.run.ports, leaseMs: 120_000 });
  onTestFinished(() => sandbox.close());
  const sh = async (line) => {
    const { stdout, stderr, exit } = sandbox.exec({ argv: ['sh', '-c', line], env: gateway.run.env });
    const [out, errors, { code }] = await Promise.all([text(stdout), text(stderr), exit]);
    return { code, out, errors };
  };
  return { sh, denials: gateway.denials };
}

const printed = (part) => ({ code: 0, out: expect.stringContaining(part), errors: expect.any(String) });

testWith(['bwrap', 'openssl', 'curl', 'git', 'npm'], 'curl, git and npm use the proxy unaided', async () => {
  const { sh, denials } = await restrictedSandbox(['curl', 'git', 'npm']);
  expect(await sh('curl -sS https://site.test/hello http://site.test/hello')).toEqual(printed('hellohello'));
  expect(await sh('git ls-remote https://site.test/repo.git')).toEqual(printed('refs/heads/trunk'));
  expect(await sh('npm view left-pad version')).toEqual(printed('9.9.9'));
  expect((await sh('curl -sS https://other.test/')).errors).toContain('403');
  expect(denials).toMatchObject([{ host: 'other.test', port: 443 }]);
});

testWith(['bwrap', 'openssl', 'pip'], "pip finds the host's mirror unaided", async () => {
  const { sh } = await restrictedSandbox(['pip']);
  expect(await sh('pip index versions demo')).toEqual(printed('7.7'));
});

testWith(['bwrap', 'openssl', 'mvn', 'java', 'keytool'], 'Maven uses the proxy unaided', async () => {
  const central =
    '<repositories><repository><id>central</id><url>https://site.test/maven</url></repository></repositories>';
  const { sh } = await restrictedSandbox(['mvn', 'java', 'keytool'], {
    'pom.xml': POM(`<parent>${PARENT}</parent><artifactId>child</artifactId>${central}`),
    '.mvn/jvm.config':
      '-XX:TieredStopAtLevel=1 -Djavax.net.ssl.trustStore=trust -Djavax.net.ssl.trustStorePassword=changeit',
  });
  await sh('keytool -importcert -noprompt -file site.pem -keystore trust -storepass changeit');
  expect(await sh('mvn -B validate')).toEqual(printed('Downloaded from central: https://site.test/maven'));
});

testWith(
  ['bwrap', 'openssl', 'java'],
  'Java, and so Gradle and the build wrappers, uses the proxy unaided',
  async () => {
    const { sh } = await restrictedSandbox(['java'], {
      'Get.java': `class Get { public static void main(String[] args) throws Exception {
      java.net.URI.create(args[0]).toURL().openStream().transferTo(System.out); } }`,
    });
    expect(await sh('java -XX:TieredStopAtLevel=1 Get.java http://site.test/hello')).toEqual(printed('hello'));
  },
);

testWith(
  ['openssl'],
  "the key goes through the worker's proxy only to a provider with a trusted certificate",
  async () => {
    const provider = await httpsServer(certificate());
    const parent = await recordingServer();
    parent.server.on('connect', (_request, socket) => {
      socket.write('HTTP/1.1 200 OK\r\n\r\n');
      socket.pipe(connect(provider.port, '127.0.0.1').on('error', () => {})).pipe(socket);
    });
    const { run, ports } = await openGateway({
      env: { HTTPS_PROXY: 'http://10.0.0.1:8080' },
      servers: { '10.0.0.1:8080': parent.port },
      models: { upstreams: [{ protocol: 'openai', baseUrl: 'https://site.test/v1', key: 'a-real-key' }], meter: {} },
    });
    const answer = await ask(ports[3129], '/0/v1/models', { headers: { 'x-api-key': run.endpoints[0].token } });
    expect(answer).toMatchObject({ status: 502, body: expect.stringContaining('self-signed certificate') });
    expect(provider.requests).toEqual([]);
  },
);
