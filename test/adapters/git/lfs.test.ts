import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { makeRepository, writeFiles } from '../../support/git.js';
import { tempDir } from '../../support/temp.js';
import { serveGit } from './server.js';
import { changed, failure, service, start } from './setup.js';

const oidOf = (content: string) => createHash('sha256').update(content).digest('hex');
const pointer = (content: string) =>
  `version https://git-lfs.github.com/spec/v1\noid sha256:${oidOf(content)}\nsize ${content.length}\n`;

/** A forge whose LFS contents are on another server, as GitHub's are. */
async function forge(files = {}) {
  const root = tempDir();
  makeRepository({ '.gitattributes': '*.bin filter=lfs -text\n', ...files }, { dir: join(root, 'app') });
  const [server, storage] = [await serveGit(root), await serveGit(tempDir())];
  const stored = new Map<string, string>();
  storage.before = async (request, response) => {
    const oid = request.url.slice(1);
    if (request.method === 'PUT') stored.set(oid, await text(request));
    return response.end(request.method === 'GET' ? stored.get(oid) : '');
  };
  server.before = async (request, response) => {
    if (request.url === '/verify') return response.end();
    if (request.url !== '/app.git/info/lfs/objects/batch') return false;
    const { operation, objects } = JSON.parse(await text(request));
    const answer = ({ oid }) => {
      const action = { href: `${storage.url}/${oid}` };
      if (stored.has(oid)) return operation === 'download' ? { oid, actions: { download: action } } : { oid };
      if (operation === 'download') return { oid, error: { code: 404, message: 'Object does not exist' } };
      return { oid, actions: { upload: action, verify: { href: `${server.url}/verify` } } };
    };
    return response.end(JSON.stringify({ objects: objects.map(answer) }));
  };
  const remote = { url: `${server.url}/app`, authorization: async () => 'Basic token' };
  const workspace = await start(service().host.mirror('repo', remote));

  async function pushLfs() {
    const parents = [workspace.base];
    const { tree: whole } = await workspace.snapshot();
    const tree = await workspace.withLfsPointers(parents, whole);
    const commit = await workspace.commit({ tree, parents, message: 'Work' });
    await workspace.pushLfs({ commit, parents, files: whole, branch: 'work' });
    return commit;
  }
  return { server, storage, stored, workspace, pushLfs };
}

test("contents come from the forge's storage and go to it, and the storage never gets the token", async () => {
  const files = { 'old.bin': pointer('old'), 'damaged.bin': pointer('whole') };
  const { server, storage, stored, workspace, pushLfs } = await forge(files);
  stored.set(oidOf('old'), 'old').set(oidOf('whole'), 'half');
  const notices = [];
  const notice = async (message: string) => void notices.push(message);
  workspace.setOrigin({ branches: new Map(), defaultBranch: null, wantsLfs: () => true, notice });
  await workspace.enter();
  expect(readFileSync(join(workspace.path, 'old.bin'), 'utf8')).toBe('old');
  expect(notices).toEqual(['These Git LFS files stay pointers (their content is damaged): damaged.bin.']);
  expect(await changed(workspace)).toEqual([]);

  writeFiles(workspace.path, { 'new.bin': 'new', 'copy.bin': 'old' });
  expect(String(await workspace.readFile(await pushLfs(), 'new.bin', 200))).toBe(pointer('new'));
  expect(stored.get(oidOf('new'))).toBe('new');
  expect(server.requests.at(-1)).toEqual({ url: '/verify', authorization: 'Basic token' });
  expect(storage.requests.map(({ authorization }) => authorization)).toEqual([undefined, undefined, undefined]);
});

test.each([
  [404, 'Not Found', 'turn Git LFS on'],
  [403, 'This repository exceeded its LFS budget', 'raise its quota'],
  [422, 'Size must be less than or equal to 2147483648', 'big files must be removed'],
])('an upload refused with %i "%s" has its remedy', async (status, message, remedy) => {
  const { server, workspace, pushLfs } = await forge();
  server.before = (_request, response) => response.writeHead(status).end(JSON.stringify({ message }));
  writeFiles(workspace.path, { 'new.bin': 'new' });
  await expect(pushLfs()).rejects.toMatchObject(failure('push_rejected', remedy));
});

test.each([
  ['Git LFS pointer has no content', { 'new.bin': pointer('nowhere') }],
  ['.lfsconfig names a server other', { 'new.bin': 'new', '.lfsconfig': '[lfs]\nurl = https://lfs.example/app' }],
])('nothing is uploaded where a clone would not find it: %s', async (message, files) => {
  const { stored, workspace, pushLfs } = await forge();
  writeFiles(workspace.path, files);
  await expect(pushLfs()).rejects.toMatchObject({ ...failure('push_rejected', message), cure: 'files' });
  expect(stored.size).toBe(0);
});
