import { execFileSync, spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import which from 'which';
import { submoduleRemote } from '../../../src/adapters/git/submodules.js';
import { commitFiles, git, makeRepository, writeFiles } from '../../support/git.js';
import { tempDir } from '../../support/temp.js';
import { serveGit } from './server.js';
import { changed, commitAll, failure, service, start } from './setup.js';

async function forge(variables = {}) {
  const root = tempDir();
  const origin = makeRepository(undefined, { dir: join(root, 'app') });
  const server = await serveGit(root);
  const token = { value: 'Basic first-token' };
  const remote = { url: `${server.url}/app`, authorization: async () => token.value };
  const { host, dataDir } = service(variables);
  return { root, origin, server, token, remote, dataDir, mirror: host.mirror('repo', remote) };
}

async function work(mirror, taskId = 'task') {
  const workspace = await start(mirror, taskId);
  writeFiles(workspace.path, { 'new.txt': taskId });
  const commit = await commitAll(workspace);
  return { commit, push: () => workspace.push({ commit, branch: taskId, expectedHead: null }) };
}

const answer =
  (status, headers = {}) =>
  (_request, response) =>
    response.writeHead(status, headers).end();

test('the token is asked for anew at each call, and is in no argument or file', async () => {
  const bin = tempDir();
  const recorder = `#!/bin/sh\necho "$@" >> ${bin}/arguments\nexec ${which.sync('git')} "$@"`;
  writeFileSync(join(bin, 'git'), recorder, { mode: 0o755 });
  const { mirror, server, token, origin, dataDir } = await forge({ PATH: bin });
  const { commit, push } = await work(mirror);
  token.value = 'Basic renewed-token';
  server.requests.length = 0;
  await push();

  expect(git(origin, 'rev-parse', 'task')).toBe(commit);
  expect(new Set(server.requests.map(({ authorization }) => authorization))).toEqual(new Set([token.value]));
  expect(readFileSync(join(bin, 'arguments'), 'utf8')).toContain(`${server.url}/app`);
  expect(spawnSync('grep', ['-rE', '(first|renewed)-token', dataDir, bin]).status).toBe(1);
});

test('a redirect is not followed', async () => {
  const { mirror, server, root } = await forge();
  const other = await serveGit(root);
  server.before = answer(301, { location: `${other.url}/app/info/refs?service=git-upload-pack` });
  await expect(mirror.fetchBranch('main')).rejects.toMatchObject({
    code: 'git_failed',
    message: expect.stringContaining('has moved'),
  });
  expect(other.requests).toEqual([]);
});

test.each([401, 403, 404])('status %i is git_unauthorized, at once', async (status) => {
  const { mirror, server } = await forge();
  server.before = answer(status);
  await expect(mirror.fetchBranch('main')).rejects.toMatchObject({ code: 'git_unauthorized' });
  expect(server.requests).toHaveLength(1);
});

test('an outage is retried, then reported, and the mirror stays', async () => {
  const { mirror, server } = await forge();
  server.before = (request, response) => server.requests.length === 1 && answer(503)(request, response);
  const head = await mirror.fetchBranch('main');
  server.before = (request) => request.socket.destroy();
  await expect(mirror.fetchBranch('main')).rejects.toMatchObject({ code: 'git_unavailable' });
  expect(String(await mirror.readFile(head, 'README.md', 100))).toBe('# Sample\n');
});

test("the worker's proxy is used", async () => {
  const { root, remote, server } = await forge();
  const proxy = await serveGit(root);
  expect(await service({ HTTP_PROXY: proxy.url }).host.mirror('repo', remote).defaultBranch()).toBe('main');
  expect(server.requests).toEqual([]);
});

test("the worker's certificate authority is used", async () => {
  const root = tempDir();
  makeRepository(undefined, { dir: join(root, 'app') });
  const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=127.0.0.1';
  const output = '-addext subjectAltName=IP:127.0.0.1 -keyout key -out cert';
  execFileSync('openssl', `${request} ${output}`.split(' '), { cwd: root, stdio: 'pipe' });
  const [key, cert] = ['key', 'cert'].map((name) => readFileSync(join(root, name)));
  const { url } = await serveGit(root, { key, cert });
  const ask = (variables) =>
    service(variables)
      .host.mirror('repo', { url: `${url}/app` })
      .defaultBranch();
  await expect(ask({})).rejects.toMatchObject(failure('git_failed', 'SSL_CERT_FILE'));
  expect(await ask({ SSL_CERT_FILE: join(root, 'cert') })).toBe('main');
  expect(await ask({ NODE_EXTRA_CA_CERTS: join(root, 'cert') })).toBe('main');
});

test('calls share a fetch that has not started, never one that has', async () => {
  const { mirror, server, origin } = await forge();
  const old = await mirror.fetchBranch('main');
  let later: Promise<string[]>;
  let newer: string;
  server.requests.length = 0;
  server.after = (request) => {
    if (request.method !== 'POST' || later) return;
    newer = commitFiles(origin, { 'b.txt': 'b' });
    later = Promise.all([1, 2, 3, 4].map(() => mirror.fetchBranch('main')));
  };
  expect(await mirror.fetchBranch('main')).toBe(old);
  expect(await later).toEqual(Array(4).fill(newer));
  // One listing for the first call; one listing and one download for the other four.
  expect(server.requests.filter(({ url }) => url.includes('info/refs'))).toHaveLength(3);
});

test('a push whose answer is lost succeeds', async () => {
  const { mirror, server, origin } = await forge();
  const { commit, push } = await work(mirror);
  server.after = (request) => request.url.endsWith('/git-receive-pack') && request.socket.destroy();
  await push();
  expect(git(origin, 'rev-parse', 'task')).toBe(commit);
});

test('a push after the base has moved sends only the change', async () => {
  const { mirror, origin } = await forge();
  git(origin, 'config', 'receive.unpackLimit', '1');
  const { push } = await work(mirror);
  commitFiles(origin, { 'later.txt': 'later' });
  await push();
  expect(git(origin, 'count-objects', '-v')).toContain('in-pack: 3\n');
});

test.each([
  ['refusing to allow a GitHub App to create or update workflow x.yml', 'grant the "workflows" permission'],
  ['Commits must be signed', 'Commits must be signed'],
])('a push refused with "%s" is explained, and can be repeated', async (refusal, explanation) => {
  const { mirror, origin } = await forge();
  const hook = join(origin, '.git/hooks/pre-receive');
  writeFileSync(hook, `#!/bin/sh\necho '${refusal}'; exit 1`, { mode: 0o755 });
  const { commit, push } = await work(mirror);
  await expect(push()).rejects.toMatchObject({ code: 'push_rejected', message: expect.stringContaining(explanation) });
  writeFileSync(hook, '#!/bin/sh');
  await push();
  expect(git(origin, 'rev-parse', 'task')).toBe(commit);
});

test('submodules on the same forge are mounted read-only, and their gitlinks stay', async () => {
  const { mirror, root, origin } = await forge();
  const other = await serveGit(root);
  const library = makeRepository({ 'lib.txt': 'pinned' }, { dir: join(root, 'lib') });
  const pinned = git(library, 'rev-parse', 'HEAD');
  commitFiles(library, { 'lib.txt': 'newer' });
  const urls = { readable: '../lib', hidden: '../absent', foreign: `${other.url}/lib` };
  for (const [path, url] of Object.entries(urls)) {
    git(origin, 'config', '-f', '.gitmodules', `submodule.${path}.path`, path);
    git(origin, 'config', '-f', '.gitmodules', `submodule.${path}.url`, url);
    git(origin, 'update-index', '--add', '--cacheinfo', `160000,${pinned},${path}`);
  }
  git(origin, 'add', '.gitmodules');
  git(origin, 'commit', '-m', 'Add submodules');

  const workspace = await start(mirror);
  const mounts = await workspace.enter();
  const source = (path) => mounts.find(({ target }) => target === `/home/node/workspace/${path}`).source;
  expect(readFileSync(join(source('readable'), 'lib.txt'), 'utf8')).toBe('pinned');
  expect(source('hidden')).toBe(source('foreign'));
  expect(mounts.filter(({ writable }) => writable)).toEqual([]);
  expect(other.requests).toEqual([]);
  expect(await changed(workspace)).toEqual([]);
});

test.each([
  ['../lib.git', 'https://forge.example/team/lib.git'],
  ['git@forge.example:team/lib.git', 'https://forge.example/team/lib.git'],
  ['ssh://git@forge.example:2222/team/lib.git', 'https://forge.example/team/lib.git'],
  ['https://someone@forge.example/team/lib', 'https://forge.example/team/lib'],
  ['http://forge.example/team/lib', undefined],
  ['https://forge.example:8443/team/lib', undefined],
  ['//other.example/lib', undefined],
  ['git@other.example:team/lib.git', undefined],
  ['file:///srv/lib', undefined],
  ['ext::sh -c true', undefined],
])('the submodule address %s gives %s', (url, expected) => {
  expect(submoduleRemote({ url: 'https://forge.example/team/app.git' }, 'lib', url)?.url).toBe(expected);
});
