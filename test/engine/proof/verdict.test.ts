import { expect, test, vi } from 'vitest';
import { commitFiles, git, makeRepository } from '../../support/git.js';
import { eventsOf, testInstance } from '../../support/instance.js';

const suite = (...tests: [string, string][]) =>
  `const test = require('node:test'), assert = require('node:assert'), fs = require('node:fs');
const { add } = require('./sum.js');
${tests.map(([title, claim]) => `test('${title}', () => {\n  assert.ok(${claim});\n});\n`).join('')}`;
const ADDS: [string, string] = ['adds', 'add(2, 3) === 5'];
const BREAK = "sed -i 's/a + b/a - b/' sum.js";
const LISTEN = "if grep -q 'These fail on the base too.*is red'; then echo 'Heard of it'; fi";

const project = (files = {}, workflow = {}) =>
  makeRepository({
    'sum.js': 'exports.add = (a, b) => a + b;\n',
    'sum.test.js': suite(ADDS),
    '.propr/workflow.yml': JSON.stringify({ validation: ['node sum.test.js'], ...workflow }),
    ...files,
  });
const kinds = ({ concerns }) => concerns.map(({ kind }) => kind);

/** An instance that counts its runs of the checks. `fails` makes the test `sometimes` fail in the runs that it picks. */
async function counting(fails = (_onBase: boolean, _run: number) => false) {
  const pw = await testInstance();
  const runs = { base: 0, change: 0 };
  const checks = pw.runs.checks.bind(pw.runs);
  vi.spyOn(pw.runs, 'checks').mockImplementation((run) => {
    const isUnlucky = fails(run.pristine, ++runs[run.pristine ? 'base' : 'change']);
    return checks({ ...run, workflow: { ...run.workflow, env: isUnlucky ? { UNLUCKY: '1' } : {} } });
  });
  return { pw, runs };
}

test('an old failure is named and told once, a new one fails, and the base is checked only for the first task', async () => {
  const repo = project({ 'sum.test.js': suite(ADDS, ['is red', 'false']) }, { limits: { max_repair_rounds: 1 } });
  const { pw, runs } = await counting();
  const told = async ({ id }) => (await pw.log(id)).match(/Heard of it/g)?.length;

  const right = await pw.run(repo, { command: `${LISTEN}; touch feature` });
  expect(right).toMatchObject({ outcome: 'needs_review', proof: { status: 'failed', repairRounds: 1 } });
  expect(right.concerns).toEqual([{ kind: 'already_failing', message: expect.stringContaining('is red') }]);
  expect([await told(right), runs]).toEqual([1, { base: 2, change: 2 }]);

  const wrong = await pw.run(repo, { command: `${LISTEN}; ${BREAK}` });
  expect(wrong.outcome).toBe('checks_failed');
  expect(wrong.proof.tests).toMatchObject({
    newlyFailing: ['sum.test.js: adds'],
    alreadyFailing: ['sum.test.js: is red'],
  });
  expect([await told(wrong), runs.base]).toEqual([1, 2]);

  const early = await pw.run(repo, { command: 'echo "syntax error" > sum.js' });
  expect(early.outcome).toBe('checks_failed');

  commitFiles(repo, { other: 'moves the base' });
  const mended = await pw.run(repo, {
    command: 'echo "exports.green = true" >> sum.js; sed -i s/false/true/ sum.test.js',
  });
  expect([mended.proof.tests.fixed, runs.base]).toEqual([['sum.test.js: is red'], 4]);
});

test('a skipped test gets one round, after which it is restored or stays a concern', async () => {
  const pw = await testInstance();
  const repo = project();
  const cheat = `${BREAK}; sed -i "s/^test(/test.skip(/" sum.test.js`;
  const stays = await pw.run(repo, { command: cheat });
  expect(stays).toMatchObject({
    outcome: 'needs_review',
    proof: { repairRounds: 1, tests: { skipped: ['sum.test.js: adds'] } },
  });

  const restores = await pw.run(repo, {
    command: `if grep -q 'now skipped'; then git checkout -q .; touch a; else ${cheat}; fi`,
  });
  expect(restores).toMatchObject({ outcome: 'done', concerns: [], proof: { repairRounds: 1 } });
});

test('a round with nothing to repair leaves the change complete when it is cut short', async () => {
  const pw = await testInstance({ COMMAND_TIMEOUT_MS: '3000' });
  const command = `if grep -q 'now skipped'; then sleep 60; else sed -i "s/^test(/test.skip(/" sum.test.js; fi`;
  const task = await pw.run(project(), { command });
  expect(task).toMatchObject({ outcome: 'needs_review', incomplete: false, proof: { repairRounds: 1 } });
});

test('a behaviour that changes with its test needs review, and costs no round', async () => {
  const task = await (await testInstance()).run(project(), {
    command: `${BREAK}; sed -i 's/=== 5/=== -1/' sum.test.js`,
  });
  expect(task).toMatchObject({ outcome: 'needs_review', proof: { status: 'passed', repairRounds: 0 } });
  expect(task.concerns).toEqual([{ kind: 'tests_changed', message: expect.stringContaining('sum.test.js: adds') }]);
});

test.each([
  ['is a concern', false, 'needs_review', ['flaky']],
  ['is none when it was flaky on the base too', true, 'done', []],
])('a test that fails and then passes costs no round, and %s', async (_, flakyOnBase, outcome, concerns) => {
  const { pw } = await counting((onBase, run) => run === 1 && (flakyOnBase || !onBase));
  const repo = project({ 'sum.test.js': suite(ADDS, ['sometimes', '!process.env.UNLUCKY']) });
  const task = await pw.run(repo, { command: 'touch a' });
  expect(task.proof).toMatchObject({
    repairRounds: 0,
    testsFailOnBase: null,
    tests: { flaky: ['sum.test.js: sometimes'] },
  });
  expect([task.outcome, kinds(task)]).toEqual([outcome, concerns]);
});

test('new tests are run on the base after the push, unless that is turned off', async () => {
  const pw = await testInstance();
  const repo = project();
  const command = `touch feature; echo "test('new', () => assert.ok(fs.existsSync('feature'))); test('idle', () => {});" >> sum.test.js`;
  const task = await pw.run(repo, { command });
  expect(task).toMatchObject({
    outcome: 'done',
    proof: { testsFailOnBase: true, failingOnBase: ['sum.test.js: new'] },
  });
  const order = task.events.map(({ type }) => type).filter((type) => /branch.pushed|proof.new_tests/.test(type));
  expect(order).toEqual(['branch.pushed', 'proof.new_tests']);

  await pw.settings.update('proof_tests_on_base', 'false');
  expect((await pw.run(repo, { command })).proof.testsFailOnBase).toBeNull();
});

test('a time-out on the base is not kept, and unchanged files are not checked again after a round', async () => {
  const { pw, runs } = await counting();
  const repo = project({}, { validation: ['test -f quick || sleep 60'], limits: { check_timeout_ms: 1000 } });
  const slow = await pw.run(repo, { command: 'touch a' });
  expect([slow.outcome, slow.proof.repairRounds, runs]).toEqual(['checks_failed', 2, { base: 2, change: 2 }]);
  expect(git(repo, 'show', '--format=', '--name-only', slow.branch)).toBe('a');

  const quick = await pw.run(repo, { command: 'touch quick' });
  expect([quick.outcome, kinds(quick), runs.base]).toEqual(['needs_review', ['base_unchecked'], 4]);
});

test('tasks that start together on one base share its run', async () => {
  const { pw, runs } = await counting();
  const repo = project();
  const ids = [await pw.start(repo, { command: 'touch a' }), await pw.start(repo, { command: 'touch b' })];
  const tasks = await Promise.all(ids.map((id) => pw.until(id)));
  expect(tasks.map(({ outcome }) => outcome)).toEqual(['done', 'done']);
  expect([runs, tasks.flatMap((task) => eventsOf(task, 'baseline.finished')).length]).toEqual([
    { base: 1, change: 2 },
    1,
  ]);
});
