import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { commitFiles, makeRepository } from '../../support/git.js';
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

  const proof = await bench.checks({ pristine: false });
  expect(proof.results[0].output.trim()).toBe(first.summary);
  expect(proof.file('deps/run')).toBe(first.setupRun);

  // Unpacked ahead of time, it gives the same files, and serves one sandbox only.
  const { run } = await bench.prepare({ postpone: () => {} });
  const stagedSetup = await bench.runs.stageSetup(run).finally(() => run.log.close());
  const moveInto = vi.spyOn(stagedSetup, 'moveInto');
  await vandal();
  for (const _ of [1, 2]) {
    expect((await bench.checks({ pristine: false, stagedSetup })).results[0].output.trim()).toBe(first.summary);
  }
  expect(moveInto.mock.settledResults.map(({ value }) => value)).toEqual([true, false]);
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
  expect(await isReusedAfter({ 'src/b.txt': '' }, { pristine: false })).toBe(true);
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

test('an agent and a baseline that start together install once', async (context) => {
  const workflow = { hooks: { after_create: INSTALL }, validation: ['true'] };
  const bench = await workbench(context, { workflow, files });
  const [agent, baseline] = await Promise.all([bench.command('true'), bench.checks()]);
  expect(agent.file('deps/run')).toMatch(/\w/);
  expect(baseline.file('deps/run')).toBe(agent.file('deps/run'));
});

test('a repair round gets the kept files in the place of what the agent made of them', async (context) => {
  const bench = await workbench(context, { workflow: { hooks: { after_create: INSTALL } }, files });
  const first = await bench.prepare({ agent: { agent: 'command', command: 'echo bad > deps/lib; touch deps/more' } });
  await first.agent();
  const repair = await bench.command('cat deps/lib; ls deps', { workspace: first.run.workspace, pristine: false });
  expect(repair.recorded('setup.reused')).toHaveLength(1);
  expect(repair.summary).toBe('good\nbin\nlib\nrun');
});

test.for([
  ['sleep 600 &', 'it leaves a process running'],
  ['mkdir /tmp/data', 'it writes to /tmp/data'],
  ['cp src/?.txt deps', 'it uses src/a.txt'],
  ['ls src', 'it looks through src'],
  ['git rev-parse HEAD > deps/version', 'it uses git'],
])('a hook that also does `%s` is not kept', async ([more, reason], context) => {
  const bench = await workbench(context, { workflow: { hooks: { after_create: `${INSTALL}; ${more}` } }, files });
  const run = await bench.command('true');
  expect(await run.logText()).toContain(`is not kept for later tasks: ${reason}.`);
  expect(run.recorded('setup.kept')).toEqual([]);
});
