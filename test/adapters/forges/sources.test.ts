import { mkdirSync, realpathSync, symlinkSync } from 'node:fs';
import { join, relative } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { tempDir } from '../../support/temp.js';
import { failure, forgesWith, git } from './support.js';

// `addresses` and `open` send nothing, so these hosts are never contacted.
const forges = forgesWith({ GITEA_URL: 'https://Code.example.com/git/' });

test.for([
  'https://github.com/acme/shop.js',
  ' https://github.com/acme/shop.js.git\r\n',
  'HTTP://WWW.GitHub.com/acme/shop.js/',
  'https://github.com/acme/shop.js/issues?q=is:open+author:@me#top',
  'https://github.com/acme/shop.js/tree/@scope/x',
  'github.com/acme/shop.js',
  'git@github.com:acme/shop.js.git',
  'ssh://git@github.com:22/acme/shop.js.git',
])('%j is on GitHub', (source) => {
  expect(forges.addresses(source)).toEqual([{ forge: 'github', name: 'acme/shop.js' }]);
});

test.for([
  'https://code.example.com/git/acme/shop',
  'https://code.example.com:443/GIT/acme/shop.git/',
  'code.example.com/git/acme/shop/pulls/3',
  'gitea@code.example.com:acme/shop.git',
  'ssh://git@code.example.com:2222/acme/shop.git',
])('%j is on the Gitea under a sub-path', (source) => {
  expect(forges.addresses(source)).toEqual([{ forge: 'gitea', name: 'acme/shop' }]);
});

test.for([
  'https://github.com.example.org/acme/shop',
  'https://example.org/github.com/acme/shop',
  'https://code.example.com:8443/git/acme/shop',
  'https://code.example.com/acme/shop',
  'https://github.com/acme',
  'acme/sh op',
  '',
])('%j is on no configured forge', async (source) => {
  expect(forges.addresses(source)).toEqual([]);
  await expect(forges.locate(source)).rejects.toMatchObject(failure('invalid_input'));
});

test.for([
  'https://hunter2@github.com/a/b',
  'https://me:hunter2@example.org/a/b',
  'https://me:hun/ter2hunter2@example.org/a/b',
  'git+https://hunter2@example.org/a/b',
  'me:hunter2@github.com/a/b',
  'ssh://git:hunter2@github.com/a/b',
  'https://github.com/a/b?access_token=hunter2',
])('%j is refused without repeating the secret', (source) => {
  expect(() => forges.addresses(source)).toThrow(/^That address holds a login(?!.*hunter2)/);
});

test('a forge that is unknown or not set up says what to set', async () => {
  const none = forgesWith({});
  await expect(none.locate('a/b', 'bitbucket')).rejects.toMatchObject(failure('invalid_input', /local, gitea, github/));
  await expect(none.locate('a/b')).rejects.toMatchObject(failure('invalid_config', /GH_TOKEN/));
  await expect(none.locate('a/b', 'gitea')).rejects.toThrow(/GITEA_URL/);
  await expect(forges.locate('a/b')).rejects.toMatchObject(failure('invalid_config', /GITEA_TOKEN/));
  expect(() => forgesWith({ GH_TOKEN: 'hunter2\nmore' })).toThrow(/^GH_TOKEN(?!.*hunter2)/s);
  expect(() => forgesWith({ GITEA_URL: 'https://me:hunter2@example.org' })).toThrow(/^GITEA_URL(?!.*hunter2)/s);
});

test.for([
  ['', 'https://github.com', 'api.github.com'],
  ['https://github.com', 'https://github.com', 'api.github.com'],
  ['https://api.acme.ghe.com', 'https://acme.ghe.com', 'api.acme.ghe.com'],
  ['https://git.example.com/api/v3/', 'https://git.example.com', 'git.example.com'],
])('GITHUB_API_URL=%s has its git at %s', ([GITHUB_API_URL, site, apiHost]) => {
  const forge = forgesWith({ GITHUB_API_URL, GH_TOKEN: 'dummy' }).open({ forge: 'github', name: 'a/b' });
  expect(forge.remote.url).toBe(`${site}/a/b.git`);
  expect(forge.hosts).toContain(apiHost);
});

test('every way to name a folder gives the same repository', async () => {
  const home = realpathSync(tempDir());
  const [dir, bare] = [join(home, 'my shop@2'), join(home, 'bare.git')];
  await git(home, ['init', '-q', dir]);
  await git(home, ['init', '-q', '--bare', bare]);
  mkdirSync(join(dir, 'src'));
  symlinkSync(dir, join(home, 'link'));
  const local = forgesWith({ HOME: home });
  for (const source of [
    `${dir}/`,
    `${dir}/.git`,
    `${dir}/src`,
    '~/link',
    relative('.', dir),
    pathToFileURL(dir).href,
  ]) {
    expect(await local.locate(source), source).toEqual({ forge: 'local', name: dir });
  }
  expect(await local.locate(bare)).toEqual({ forge: 'local', name: bare });
  await expect(local.locate(home)).rejects.toThrow(/not a git repository/);
});
