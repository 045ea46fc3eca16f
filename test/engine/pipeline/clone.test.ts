import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { commitFiles, git, makeRepository, writeFiles } from '../../support/git.js';
import { eventsOf, testInstance } from '../../support/instance.js';

const changes = (repo, task) =>
  git(repo, 'diff', '--name-status', 'main', task.branch).replaceAll('\t', ' ').split('\n');
const workflow = (keys: object) => ({ '.propr/workflow.yml': JSON.stringify(keys) });

test('the agent and the checks have the branches, tags and remote of an ordinary clone', async () => {
  const repo = makeRepository({
    ...workflow({ validation: ['sh asks.sh', 'test -z "$(git status --porcelain)"'], sign_off: true }),
    'asks.sh': `set -ex
      git fetch --tags origin; git fetch origin main; git diff --stat FETCH_HEAD; git ls-remote --exit-code origin develop
      for base in origin/develop develop origin/main main origin/HEAD; do git diff --name-only $base...HEAD; done
      git describe | grep '^v1.0.0-[12]-g'; test "$(git tag | xargs)" = 'aside v1.0.0'; git show aside:aside.txt
      test "$(git rev-parse --abbrev-ref develop@{upstream} origin/HEAD | xargs)" = 'origin/develop origin/main'
      git branch --show-current | grep ^pullwright/; test "$(git rev-parse --is-shallow-repository)" = false
      if git push origin HEAD; then exit 1; fi`,
  });
  git(repo, 'tag', '-am', 'First', 'v1.0.0');
  git(repo, 'switch', '--quiet', '--detach');
  git(repo, 'tag', 'aside', commitFiles(repo, { 'aside.txt': 'x' }));
  git(repo, 'switch', '--quiet', '--create', 'develop', 'main');
  commitFiles(repo, { 'develop.txt': 'x' });
  git(repo, 'switch', '--quiet', 'main');
  const pw = await testInstance();
  const task = await pw.run(repo, { command: 'sh asks.sh && git remote get-url origin > url', baseBranch: 'develop' });
  expect(task.outcome, await pw.log(task.id)).toBe('done');
  expect(git(repo, 'show', `${task.branch}:url`)).toBe(repo);
  expect(git(repo, 'log', '-1', '--format=%(trailers)', task.branch)).toBe(
    'Signed-off-by: Pullwright <pullwright@localhost>',
  );
});

test('modes, links and staged ignored files are published, and installed dependencies are named instead', async () => {
  const repo = makeRepository({
    '.gitignore': '*.log\n',
    'old.log': 'x',
    'kept.log': 'x',
    'one.sh': 'x',
    'two.sh': 'y',
    'action/node_modules/a/index.js': 'x',
  });
  const command = `set -e; mkdir -p node_modules/a web/node_modules/b env/lib action/node_modules/b test/fixtures/node_modules/c
    touch node_modules/a/i.js web/node_modules/b/i.js web/app.js env/pyvenv.cfg action/node_modules/b/i.js test/fixtures/node_modules/c/i.js
    chmod +x one.sh; ln -s one.sh link; git add -A; git update-index --chmod=+x two.sh
    echo wanted > new.log; echo stray > stray.log; git add -f new.log; git rm -q --cached old.log
    git update-index --add --cacheinfo 120000,$(echo x | git hash-object -w --stdin),ghost`;
  const pw = await testInstance();
  const task = await pw.run(repo, { command });
  expect(git(repo, 'diff', '--summary', '--no-renames', 'main', task.branch).split('\n ')).toEqual([
    'create mode 100644 action/node_modules/b/i.js',
    'create mode 120000 link',
    'create mode 100644 new.log',
    'delete mode 100644 old.log',
    'mode change 100644 => 100755 one.sh',
    'create mode 100644 test/fixtures/node_modules/c/i.js',
    'mode change 100644 => 100755 two.sh',
    'create mode 100644 web/app.js',
  ]);
  expect(git(repo, 'show', `${task.branch}:new.log`)).toBe('wanted');
  expect((await pw.tasks.get(task.id)).notes).toEqual([
    'Staged, but left out: ghost.',
    expect.stringContaining('caches: env, node_modules, web/node_modules.'),
  ]);
});

test('a submodule bump is published, checked at its new commit, and outlives a repair round', async () => {
  const check = 'git submodule update --init --recursive && test "$(cat lib/version)" = "$(cat CHANGELOG)"';
  const repo = makeRepository({ ...workflow({ validation: [check] }), CHANGELOG: '1\n' });
  const library = makeRepository({ version: '1\n' }, { dir: join(repo, 'lib') });
  commitFiles(repo, { '.gitmodules': '[submodule "lib"]\n\tpath = lib\n\turl = ../lib\n' });
  const bumped = commitFiles(library, { version: '2\n' });
  const command = `if git diff --cached --quiet; then git update-index --cacheinfo 160000,${bumped},lib;
    else cp lib/version CHANGELOG; fi`;
  const pw = await testInstance();
  const task = await pw.run(repo, { command });
  expect(task, await pw.log(task.id)).toMatchObject({ outcome: 'done', proof: { repairRounds: 1 } });
  expect(changes(repo, task)).toEqual(['M CHANGELOG', 'M lib']);
  expect(git(repo, 'rev-parse', `${task.branch}:lib`)).toBe(bumped);
});

test('submodules are added and removed as staged, and one that is not declared is published as files', async () => {
  const repo = makeRepository();
  const pinned = git(makeRepository(undefined, { dir: join(repo, 'old') }), 'rev-parse', 'HEAD');
  commitFiles(repo, { '.gitmodules': '[submodule "old"]\n\tpath = old\n\turl = ../old\n' });
  const command = `set -e; git rm -q --cached old; sed -i 's,old,deps/new,' .gitmodules
    git init -q nested; cd nested; touch file; git add file; git -c user.name=a -c user.email=a@b commit -qm a; cd ..; git add nested
    git update-index --add --cacheinfo 160000,${pinned},deps/new`;
  const task = await (await testInstance()).run(repo, { command });
  expect(changes(repo, task)).toEqual(['M .gitmodules', 'R100 old deps/new', 'A nested/file']);
});

test("a local repository's LFS files are fetched when named, stored when new, and scanned", async () => {
  const oid = (text: string) => createHash('sha256').update(text).digest('hex');
  const pointer = (text: string) =>
    `version https://git-lfs.github.com/spec/v1\noid sha256:${oid(text)}\nsize ${text.length}\n`;
  const objectOf = (text: string) => `.git/lfs/objects/${oid(text).replace(/^(..)(..)/, '$1/$2/$&')}`;
  const check =
    'grep -x old data/old.bin && grep oid other.bin && test -z "$(git status -s)" && { ! test -f new.bin || grep -x new new.bin; }';
  const repo = makeRepository({
    ...workflow({ lfs: ['data/**'], validation: [check] }),
    '.gitattributes': '*.bin filter=lfs diff=lfs merge=lfs -text\n',
    'data/old.bin': pointer('old\n'),
    'data/edited.bin': pointer('old\n'),
    'data/lost.bin': pointer('lost\n'),
    'other.bin': pointer('old\n'),
  });
  writeFiles(repo, { [objectOf('old\n')]: 'old\n' });
  const command = `if grep -q 'new.bin:1 (github)'; then echo new > new.bin; else
    printf 'ghp_%s\\n' wWPw5k4aXcaT4fNP0UcnZwJUVFk6LO0pINUx > new.bin; echo more >> data/edited.bin; fi`;
  const pw = await testInstance();
  const task = await pw.run(repo, { command });
  expect(task, await pw.log(task.id)).toMatchObject({ outcome: 'done', proof: { repairRounds: 1 } });
  expect(changes(repo, task)).toEqual(['M data/edited.bin', 'A new.bin']);
  for (const [path, text] of Object.entries({ 'new.bin': 'new\n', 'data/edited.bin': 'old\nmore\n' })) {
    expect(`${git(repo, 'show', `${task.branch}:${path}`)}\n`).toBe(pointer(text));
    expect(readFileSync(join(repo, objectOf(text)), 'utf8')).toBe(text);
  }
  expect(eventsOf(task, 'workspace.notice')).toEqual([{ message: expect.stringContaining('data/lost.bin') }]);
});
