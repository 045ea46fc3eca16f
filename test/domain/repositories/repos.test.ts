import { afterAll, beforeAll, expect, test } from 'vitest';
import { createRepos } from '../../../src/domain/repositories/index.js';
import { Environment } from '../../../src/platform/config/index.js';
import { openVault } from '../../../src/platform/secrets/index.js';
import { failure, forgesWith, git } from '../../adapters/forges/support.js';
import { startFakeGitHub } from '../../support/fake-github.js';
import { testDatabase } from '../../support/store.js';
import { tempDir } from '../../support/temp.js';

let github;
let shop;
beforeAll(async () => {
  github = await startFakeGitHub();
  shop = await github.createRepo({ name: 'Shop' });
});
afterAll(() => github.stop());

async function setUp() {
  const dataDir = tempDir();
  const db = await testDatabase(dataDir);
  const vault = await openVault({ db, environment: new Environment({ HOME: dataDir, PROPR_DATA_DIR: dataDir }) });
  return createRepos({ db, vault, forges: forgesWith(github.env) });
}

async function folder(parent = tempDir(), name = 'repo') {
  await git(parent, ['init', '-q', name]);
  return `${parent}/${name}`;
}

test('however it is written, it is one repository, and is found again', async () => {
  const repos = await setUp();
  const spellings = [shop.url, `${shop.url}.git`, `${shop.url}/issues`, 'MAINTAINER/shop'];
  const added = await Promise.all(spellings.map((source) => repos.add(source, { watched: true })));
  const { id } = added[0];
  expect(await repos.list()).toMatchObject([
    { id, name: 'maintainer/Shop', forge: 'github', watched: true, image: null },
  ]);
  for (const reference of [id, ...spellings]) expect(await repos.find(reference)).toMatchObject({ id });
  expect(await repos.at({ forge: 'github', name: 'maintainer/SHOP' })).toMatchObject({ id });
  expect(await repos.at({ forge: 'gitea', name: 'maintainer/Shop' })).toBeNull();
  expect(await repos.forge(added[0]).branchExists('main')).toBe(true);
});

test('folders that differ in letter case are two', async () => {
  const [repos, parent] = [await setUp(), tempDir()];
  for (const name of ['app', 'App']) await repos.add(await folder(parent, name), { watched: true });
  expect(await repos.list()).toHaveLength(2);
  expect((await repos.find(`${parent}/App/`)).name).toMatch(/App$/);
});

test('a source that is unreachable or holds a token stores nothing', async () => {
  const repos = await setUp();
  await expect(repos.add('maintainer/absent', { watched: true })).rejects.toMatchObject(failure('forge_not_found'));
  await expect(repos.add(shop.url.replace('//', '//me:hunter2@'), { watched: true })).rejects.toMatchObject(
    failure('invalid_input'),
  );
  expect(await repos.list()).toEqual([]);
});

test('a one-off use neither watches nor unwatches', async () => {
  const repos = await setUp();
  const { id } = await repos.add(shop.url, { watched: false });
  await expect(repos.find(id)).rejects.toMatchObject(failure('not_found'));
  await repos.add(shop.url, { watched: true });
  expect(await repos.add(shop.fullName, { watched: false })).toMatchObject({ id, watched: true, source: shop.url });
});

test('removing forgets its secrets alone, and adding it again keeps its id', async () => {
  const repos = await setUp();
  const [one, other] = [
    await repos.add(shop.url, { watched: true }),
    await repos.add(await folder(), { watched: true }),
  ];
  const secret = { name: 'NPM_TOKEN', value: 'line\nbreak', forAgent: false };
  for (const { id } of [one, other]) await repos.setSecret(id, secret);
  await repos.setSecret(one.id, { ...secret, forAgent: true });
  expect(await repos.secrets(one.id)).toEqual([{ ...secret, forAgent: true }]);
  await expect(repos.setSecret(one.id, { ...secret, name: 'A=B' })).rejects.toMatchObject(failure('invalid_input'));
  await repos.remove(one.id);
  expect(await repos.secrets()).toEqual([secret]);
  expect(await repos.get(one.id)).toMatchObject({ watched: false });
  expect(await repos.add(shop.url, { watched: true })).toMatchObject({ id: one.id });
  await repos.removeSecret(other.id, secret.name);
  expect(await repos.secrets()).toEqual([]);
});

test.for(['*', 'https://example.com/', 'a.example.com b.example.com'])('%s is no allowed host', async (entry) => {
  const repos = await setUp();
  const { id } = await repos.add(shop.url, { watched: true });
  await expect(repos.update(id, { allowedHosts: ['fine.example.com', entry] })).rejects.toMatchObject({
    field: 'allowedHosts',
  });
});

test('a repository that is watched again listens from then on', async () => {
  const repos = await setUp();
  const { id, addedAt } = await repos.add(shop.url, { watched: true });
  expect((await repos.add(shop.url, { watched: true })).addedAt).toBe(addedAt);
  await repos.remove(id);
  await expect.poll(() => Date.now()).toBeGreaterThan(Date.parse(addedAt));
  expect((await repos.add(shop.url, { watched: true })).addedAt > addedAt).toBe(true);
});

test('an update changes only what it names, and a bad one nothing', async () => {
  const repos = await setUp();
  const { id } = await repos.add(shop.url, { watched: true });
  const forward = { name: 'db', port: 5432, targetHost: 'localhost', targetPort: 5432 };
  await repos.update(id, { image: 'custom', portForwards: [forward] });
  for (const portForwards of [
    [{ ...forward, port: 80 }],
    [forward, { ...forward, name: 'twin' }],
    [{ ...forward, port: 3128 }],
    [{ ...forward, targetHost: 'http://127.0.0.1' }],
  ]) {
    await expect(repos.update(id, { image: null, portForwards })).rejects.toMatchObject(
      failure('invalid_input', /port/),
    );
  }
  expect(await repos.update(id, {})).toMatchObject({ image: 'custom', portForwards: [forward], allowedHosts: [] });
  expect(await repos.update(id, { image: null })).toMatchObject({ image: null, portForwards: [forward] });
  await expect(repos.update('absent', {})).rejects.toMatchObject(failure('not_found'));
});
