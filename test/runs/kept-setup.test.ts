import { join } from 'node:path';
import { expect, test } from 'vitest';
import { commitFiles, makeRepository } from '../support/git.js';
import { workbench } from './workbench.js';

/** Every run of it leaves another `deps/run`. */
const INSTALL = `mkdir -p deps/bin; echo $PROPR_TASK_ID > deps/run; echo good > deps/lib; chmod 755 deps/lib
  ln -sf ../lib deps/bin/lib; echo cached > $PROPR_CACHE_DIR/download; sh scripts/install.sh`;
const DESCRIBE = `find . -path ./.git -prune -o -printf '%p %y %m %l\\n' | sort; cat deps/lib src/a.txt $PROPR_CACHE_DIR/download
  git config core.hooksPath; git status --short`;
const VANDALISE = `for file in deps/lib src/a.txt; do touch -r $file /tmp/time; printf EVIL 1<> $file; touch -r /tmp/time $file; done
  echo x > deps/planted; echo x > src/junk.log; chmod 4707 deps/lib; chmod 1777 src; echo evil > $PROPR_CACHE_DIR/download
  git config core.hooksPath deps; echo x 2>&- >> /opt/propr/setup.tar; true`;
const files = {
  '.gitignore': 'deps\n*.log\n',
  'src/a.txt': 'source\n',
  'packages/one/package.json': '{}',
  'scripts/install.sh': '',
};

test("a later task reuses what after_create left, and gets nothing of an agent's", async (context) => {
  const workflow = { hooks: { after_create: INSTALL }, validation: [DESCRIBE] };
  const bench = await workbench(context, { workflow, files });
  async function vandal() {
    const prepared = await bench.prepare({ agent: { agent: 'command', command: `${DESCRIBE}; ${VANDALISE}` } });
    const ran = await prepared.agent();
    const setupRun = ran.file('deps/run');
    expect(ran.file('deps/lib')).toBe('EVIL\n');
    await prepared.run.workspace.release();
    return { ...ran, setupRun };
  }

  const first = await vandal();
  expect(first.recorded('setup.kept')).toHaveLength(1);
  expect(first.summary).toContain('./deps/bin/lib l 777 ../lib\n./deps/lib f 755');
  for (const later of [await vandal(), await vandal()]) {
    expect(later.recorded('setup.reused')).toHaveLength(1);
    expect(later).toMatchObject({ summary: first.summary, setupRun: first.setupRun });
  }

  const proof = await bench.checks();
  expect(proof.results[0].output.trim()).toBe(first.summary);
  expect(proof.file('deps/run')).not.toBe(first.setupRun);
});

test('the hook runs again when one of its inputs changes, and only then', async (context) => {
  const bench = await workbench(context, { workflow: { hooks: { after_create: INSTALL } }, files });
  const { mirror, source, repository, repos } = bench;
  async function isReusedAfter(changes, options = {}) {
    commitFiles(source, changes);
    const workspace = await mirror.checkout({ taskId: 't', commit: await mirror.fetchBranch('main'), branch: 't' });
    return (await bench.command('true', { workspace, ...options })).recorded('setup.reused').length > 0;
  }
  await bench.command('true');

  expect(await isReusedAfter({ 'src/a.txt': 'other' })).toBe(true);
  expect(await isReusedAfter({ 'src/b.txt': '' }, { pristine: false })).toBe(false);
  expect(await isReusedAfter({ 'src/c.txt': '' }, { task: { id: 't', correlationId: 't', baseBranch: 'b' } })).toBe(
    false,
  );
  for (const path of ['packages/one/package.json', 'pnpm-lock.yaml', '.cargo/config.toml', 'scripts/install.sh']) {
    expect(await isReusedAfter({ [path]: '\n' }), path).toBe(false);
  }
  await repos.setSecret(repository.id, { name: 'NPM_TOKEN', value: 'a-new-token', forAgent: false });
  expect(await isReusedAfter({ 'src/d.txt': '' })).toBe(false);

  const library = makeRepository({ 'package.json': '{}' }, { dir: join(source, 'library') });
  expect(await isReusedAfter({ '.gitmodules': '[submodule "library"]\npath = library\nurl = ../library\n' })).toBe(
    false,
  );
  expect(await isReusedAfter({ 'src/e.txt': '' })).toBe(true);
  commitFiles(library, { 'package.json': '{"version": "2.0.0"}' });
  expect(await isReusedAfter({}), 'a submodule').toBe(false);

  const { workflow } = (await bench.prepare()).run;
  const hooks = { ...workflow.hooks, afterCreate: `${INSTALL}; true` };
  expect(await isReusedAfter({ 'src/f.txt': '' }, { workflow: { ...workflow, hooks } }), 'the hook').toBe(false);
});

test('nothing is kept from a workspace that an agent has been in', async (context) => {
  const bench = await workbench(context, { workflow: { hooks: { after_create: INSTALL } }, files });
  const used = await bench.prepare({ pristine: false, agent: { agent: 'command', command: 'touch planted.log' } });
  await used.agent();
  await bench.command('true', { workspace: used.run.workspace });
  expect((await bench.command('true')).file('planted.log')).toBeNull();
});

test.for([
  ['sleep 600 &', 'it left a process running'],
  ['touch ~/.profile', 'it wrote outside the workspace and the caches'],
  ['mkdir /tmp/data', 'it wrote outside the workspace and the caches'],
  ['touch generated.txt', 'it changed files that git does not ignore'],
])('a hook that also does `%s` is not kept', async ([more, reason], context) => {
  const bench = await workbench(context, { workflow: { hooks: { after_create: `${INSTALL}; ${more}` } }, files });
  const run = await bench.command('true');
  expect(await run.logText()).toContain(`is not kept for later tasks: ${reason}.`);
  expect(run.recorded('setup.kept')).toEqual([]);
});
