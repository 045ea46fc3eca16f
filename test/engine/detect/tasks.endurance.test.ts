import { expect, onTestFinished, test } from 'vitest';
import { startApi } from '../../support/api.js';
import { ADD_DOUBLE, BREAK_ADD } from '../../support/calculator.js';
import { commitFiles, git, makeRepository } from '../../support/git.js';
import { eventsOf, testInstance } from '../../support/instance.js';
import { startRegistry } from '../../support/registry.js';
import { scripts } from './sources.js';
import { withCi } from './support.js';

const run = async (files: Record<string, string | null>, command: string) =>
  (await testInstance()).run(makeRepository(files), { command });

test('where nothing can run, the change is not checked, and the reason is given', async () => {
  const task = await run(withCi(['no-such-runner test']), BREAK_ADD);
  expect(task).toMatchObject({ outcome: 'needs_review', concerns: [{ kind: 'tests_not_run' }] });
  expect(task.proof).toMatchObject({
    checks: [],
    inferred: {
      leftOut: [{ command: 'no-such-runner test', reason: expect.stringContaining('needs no-such-runner') }],
    },
  });
});

test('a linter that passes does not stand in for tests that cannot run', async () => {
  const task = await run(withCi(['sh lint.sh', 'no-such-runner test'], { 'lint.sh': 'true' }), BREAK_ADD);
  expect(task).toMatchObject({ outcome: 'needs_review', concerns: [{ kind: 'tests_not_run' }] });
});

test('nor for tests that no worked-out command is known to run', async () => {
  const task = await run(withCi(['sh lint.sh'], { 'lint.sh': 'true' }), BREAK_ADD);
  expect(task.concerns).toMatchObject([{ message: expect.stringContaining('No check is known to run tests') }]);
});

test("a new test outside the checks' reach is called out, though others run", async () => {
  const files = withCi(['node --test test/*.js']);
  const task = await run(files, `mkdir more; echo "test('subtracts', () => subtract());" > more/other.test.js`);
  expect(task.proof.tests?.passed).toBe(1);
  expect(task.concerns).toMatchObject([{ kind: 'tests_not_run', message: expect.stringContaining('more/other') }]);
});

test('a script after the linter is kept, whatever it is called', async () => {
  const files = withCi(['sh lint.sh', 'sh all.sh'], { 'lint.sh': 'true', 'all.sh': 'node --test' });
  const ci = files['.github/workflows/ci.yml'].replace('"test":', '"linux":');
  expect((await run({ ...files, '.github/workflows/ci.yml': ci }, BREAK_ADD)).outcome).toBe('checks_failed');
});

test('the agent gets the tools and variables of a setup that ran apart, in a repair round too', async () => {
  const install = 'mkdir -p ~/.local/bin; cp /bin/echo ~/.local/bin/say';
  const files = withCi(['sh install.sh', 'echo WORD=hello >> $GITHUB_ENV', 'node --test'], {
    'install.sh': install,
    '.propr/workflow.yml': 'limits: {max_repair_rounds: 1}',
  });
  const repo = makeRepository(files);
  const task = await (await testInstance()).run(repo, { command: `say $WORD >> said; ${BREAK_ADD}` });
  expect(git(repo, 'show', `${task.branch}:said`)).toBe('hello\nhello');
  expect(git(repo, 'ls-tree', '-r', '--name-only', task.branch)).not.toContain('cache');
});

test('unaccepted commands get no forwarded port and the restricted network', async () => {
  const instance = await testInstance();
  const service = await startRegistry();
  const probe = `if curl -so /dev/null ${service.url}; then echo port open; else echo port closed; fi`;
  const repo = makeRepository(withCi(['sh lint.sh', 'node --test'], { 'lint.sh': probe }));
  const { id } = await instance.repos.add(repo, { watched: true });
  await instance.repos.update(id, { portForwards: service.portForwards });
  const task = await instance.run(repo, { command: 'sh lint.sh | tee seen' });
  expect([task.summary, task.proof.checks[0].output.trim()]).toEqual(['port open', 'port closed']);
  expect(eventsOf(task, 'network.restricted')).toContainEqual(expect.objectContaining({ mode: 'restricted' }));
});

test('a check that lacks its build or its tool is left out, and raises no concern on each change', async () => {
  const scripts = { 'lint.sh': 'type no-such-linter || exit 77', 'test.sh': 'cat built' };
  const task = await run(
    withCi(['bash lint.sh', 'no-such-tool build', 'sh test.sh', 'node --test'], scripts),
    'touch a',
  );
  expect(task).toMatchObject({ outcome: 'done', proof: { checks: [{ command: 'node --test' }] } });
});

test('a check that fails with and without the change, and names no test, is a concern', async () => {
  const files = withCi(['sh lint.sh', 'node --test'], { 'lint.sh': 'echo "Error: not found"; exit 1' });
  const task = await run(files, 'touch notes.txt');
  expect(task).toMatchObject({ outcome: 'needs_review', concerns: [{ kind: 'already_failing' }] });
});

test("a script's tests still run when its linter fails on the base", async () => {
  const files = {
    'lint.sh': 'exit 1',
    'package.json': scripts({ test: 'sh lint.sh && node --test' }, { type: 'module' }),
  };
  const task = await run(withCi(['npm test'], files), BREAK_ADD);
  expect(task.proof.checks).toMatchObject([
    { verdict: 'already_failing' },
    { command: 'node --test', verdict: 'failed' },
  ]);
});

test("a `make test` that runs only a demo gives way to the manifest's tests, or is called out", async () => {
  const files = withCi(['make test'], { Makefile: 'test:\n\t@node calculator.js\n' });
  expect((await run(files, ADD_DOUBLE)).concerns).toMatchObject([{ kind: 'tests_not_run' }]);
  const manifest = scripts({ test: 'node --test' }, { type: 'module' });
  expect((await run({ ...files, 'package.json': manifest }, BREAK_ADD)).proof.tests?.newlyFailing).toHaveLength(1);
});

test('the agent finds the setup done, a step that fails is left out, and a changed source is tried again', async () => {
  const instance = await testInstance();
  const files = { 'setup.sh': 'echo made > made.txt', 'install-extras.sh': 'exit 3' };
  const steps = ['sh install-extras.sh', 'sh setup.sh', 'node --test'];
  const repo = makeRepository(withCi(steps, files));
  const task = await instance.run(repo, { command: 'cp made.txt copy.txt' });
  expect(task).toMatchObject({ outcome: 'done', proof: { inferred: { leftOut: [{ command: steps[0] }] } } });
  expect(git(repo, 'diff', '--name-only', 'main', task.branch)).toBe('copy.txt');

  commitFiles(repo, withCi(steps.slice(1)));
  const next = await instance.run(repo, { command: 'touch notes.txt' });
  expect(eventsOf(next, 'trial.started')).toHaveLength(1);
  expect(next.proof.inferred?.leftOut).toEqual([]);
});

test('worked-out commands get secrets only while they are accepted', async () => {
  const api = await startApi({}, { worker: true });
  onTestFinished(api.stop);
  const report = (who: string) => `echo "${who} has \${TOKEN:+a secret}."`;
  const steps = ['sh setup.sh', 'sh lint.sh', 'node --test'];
  const repo = makeRepository(withCi(steps, { 'setup.sh': report('setup'), 'lint.sh': report('lint') }));
  const repository = (await api.owner.addRepository({ source: repo })).repository.id;
  await api.owner.setRepositorySecret({ repository, name: 'TOKEN', value: 'a-secret-value', forAgent: true });
  await api.owner.addAgent({ alias: 'notes', type: 'command', command: 'touch notes.txt', default: true });
  async function seen() {
    const task = await api.ended((await api.owner.submitTask({ repository, instruction: 'Add notes' })).id);
    const log = (await api.instance.logs.read(task.id)).entries.map(({ text }) => text).join('\n');
    return { accepted: task.proof.inferred?.accepted, said: [...new Set(log.match(/\w+ has (a secret)?\./g))] };
  }
  const confined = { accepted: false, said: ['setup has .', 'lint has .'] };

  expect(await api.owner.getRepositoryChecks({ repository })).toMatchObject({ accepted: false, trial: null });
  await api.ended((await api.owner.tryRepositoryChecks({ repository })).taskId);
  const { proposal, trial } = await api.owner.getRepositoryChecks({ repository });
  expect(trial?.commands.at(-1)).toMatchObject({ exitCode: 0, tests: { passed: 1 } });
  expect(await seen()).toEqual(confined);

  await expect(api.owner.acceptRepositoryChecks({ repository, digest: 'old' })).rejects.toThrow('have changed');
  await api.owner.acceptRepositoryChecks({ repository, digest: proposal.digest });
  expect(await seen()).toEqual({ accepted: true, said: ['setup has a secret.', 'lint has a secret.'] });

  commitFiles(repo, withCi([...steps, 'sh lint.sh --more']));
  expect(await seen()).toEqual(confined);
});
