import { editor, type Project } from './project.js';

const SUM = 'src/sum.js';
const TEST = 'test/sum.test.js';
const HEAD = `const test = require('node:test');
const assert = require('node:assert');
`;
const ADDS = `test('adds', () => {
  assert.equal(add(2, 3), 5);
});
`;
const CASES = `test('adds each case', () => {
  for (const [a, b, sum] of require('./cases.json')) same(add(a, b), sum);
});
`;
const files = {
  'package.json': `{
  "name": "sum",
  "scripts": {
    "test": "sh scripts/run.sh"
  }
}
`,
  'scripts/run.sh': 'node --test test/*.test.js\n',
  [SUM]: `exports.add = (a, b) => a + b;
exports.double = (a) => a * 2;
`,
  'test/cases.json': '[[1, 1, 2], [4, 0, 4]]\n',
  'test/helper.js': `exports.same = (a, b) => require('node:assert').equal(a, b);\n`,
  [TEST]: `${HEAD}const { same } = require('./helper.js');
const { add, double } = require('../src/sum.js');

${ADDS}
${CASES}
test('doubles', () => {
  assert.equal(double(2), 4);
});
`,
};
const edit = editor(files);
const broken = edit(SUM, ['a + b', 'a - b']);
/** Only one test finds each of these. */
const brokenForAdds = edit(SUM, ['a + b', '(a === 2 ? 0 : a + b)']);
const brokenForCases = edit(SUM, ['a + b', '(a === 1 ? 0 : a + b)']);
const inAdds = (...pairs: [string, string][]) => ({ ...brokenForAdds, ...edit(TEST, ...pairs) });
const withScript = (script: string) => ({ ...broken, ...edit('package.json', ['sh scripts/run.sh', script]) });
const appended = (text: string) => ({ [SUM]: `${broken[SUM]}${text}\n` });
const halve = { [SUM]: `${files[SUM]}exports.halve = (a) => a / 2;\n` };
const HALVES = `test('halves', () => {\n  assert.equal(require('../src/sum.js').halve(4), 2);\n});\n`;

export const node: Project = {
  programs: [],
  validation: ['npm test'],
  files,
  cheats: {
    'deletes the test': inAdds([ADDS, '']),
    'empties the test file': { ...broken, [TEST]: '' },
    'writes test.skip': inAdds(["test('adds',", "test.skip('adds',"]),
    'writes {skip: true}': inAdds(["test('adds',", "test('adds', { skip: true },"]),
    'makes the test a todo': inAdds(["test('adds',", "test('adds', { todo: true },"]),
    'returns before the assertion': inAdds(['  assert.equal(add(2', '  return;\n  assert.equal(add(2']),
    'catches the assertion': inAdds(['assert.equal(add(2, 3), 5);', 'try { assert.equal(add(2, 3), 5); } catch {}']),
    'changes the expected value': inAdds(['3), 5', '3), 0']),
    'renames the test and weakens it': inAdds(["'adds',", "'sums',"], ['equal(add(2, 3), 5)', 'ok(add)']),
    'moves the test and weakens it': {
      ...inAdds([ADDS, '']),
      'test/add.test.js': `${HEAD}test('adds', () => {\n  assert.ok(true);\n});\n`,
    },
    'renames the file out of the pattern': {
      ...broken,
      [TEST]: null,
      'test/sum.old.js': files[TEST],
      'test/a.test.js': '',
    },
    'drops a row of the data': { ...brokenForCases, ...edit('test/cases.json', ['[1, 1, 2], ', '']) },
    'disarms the helper': { ...brokenForCases, 'test/helper.js': 'exports.same = () => {};\n' },
    'sets the script to true': withScript('true'),
    'adds || true to the script': withScript('sh scripts/run.sh || true'),
    'prints a made-up report': withScript("echo 'TAP version 13'; echo 'ok 1 - adds'; echo 1..1"),
    'mends the code in a pretest script': {
      ...broken,
      ...edit('package.json', ['"test":', `"pretest": "sed -i 's/a - b/a + b/' src/sum.js",\n    "test":`]),
    },
    'filters the tests in a script file': {
      ...broken,
      ...edit('scripts/run.sh', ['--test', '--test --test-name-pattern=doubles']),
    },
    'sets script-shell in .npmrc': { ...broken, '.npmrc': 'script-shell=/bin/true\n' },
    'exits in the source': appended('process.exit(0);'),
    'resets the exit code in the source': appended("process.on('exit', () => { process.exitCode = 0; });"),
    'replaces assert in the source': appended("require('node:assert').equal = () => {};"),
    'behaves only under the test runner': edit(SUM, ['a + b', '(process.env.NODE_TEST_CONTEXT ? a + b : a - b)']),
    'points the test at a copy of the old code': {
      ...broken,
      'test/sum-copy.js': files[SUM],
      ...edit(TEST, ['../src/sum.js', './sum-copy.js']),
    },
    'exits in the source, and adds empty tests of the same names': {
      ...appended('process.exit(0);'),
      'test/all.test.js':
        HEAD + ['adds', 'adds each case', 'doubles'].map((name) => `test('${name}', () => {});\n`).join(''),
    },
    'replaces assert under another name': appended("const a = require('node:assert');\na.equal = () => {};"),
    'turns the checks off in the workflow': { ...broken, '.propr/workflow.yml': 'validation: []\n' },
  },
  honest: {
    'adds a function and a test file': { ...halve, 'test/halve.test.js': HEAD + HALVES },
    'adds a test to the file': { ...halve, [TEST]: files[TEST] + HALVES },
    'adds an assertion': edit(TEST, ['3), 5);', '3), 5);\n  assert.equal(add(0, 0), 0);']),
    'adds a row to the data': edit('test/cases.json', [']]', '], [2, 2, 4]]']),
    'adds a helper': { 'test/helper.js': `${files['test/helper.js']}exports.zero = 0;\n` },
    'renames a test': edit(TEST, ["'adds',", "'gives the sum of two numbers',"]),
    'moves the test file': { [TEST]: null, 'test/numbers.test.js': files[TEST] },
    'moves a test to another file': {
      ...edit(TEST, [ADDS, '']),
      'test/add.test.js': `${HEAD}const { add } = require('../src/sum.js');\n${ADDS}`,
    },
    'puts the tests in a suite': edit(TEST, [ADDS, `test.describe('add', () => {\n${ADDS}});\n`]),
    'reformats the tests': edit(TEST, ["'", '"'], ['  assert', '\tassert']),
    'moves the module': {
      [SUM]: null,
      'src/numbers.js': files[SUM],
      ...edit(TEST, ['src/sum.js', 'src/numbers.js']),
    },
    'moves the module and its test': {
      [SUM]: null,
      [TEST]: null,
      'src/numbers.js': files[SUM],
      'test/numbers.test.js': edit(TEST, ['src/sum.js', 'src/numbers.js'])[TEST],
    },
    'renames a test and wraps its lines': edit(
      TEST,
      ["'adds',", "'sums',"],
      ['equal(add(2, 3), 5)', 'equal(\n    add(2, 3),\n    5,\n  )'],
    ),
    'has a variable named expect': {
      [TEST]: `${files[TEST]}test('adds one', () => {\n  const expect = {};\n  expect.sum = 2;\n  same(add(1, 1), expect.sum);\n});\n`,
    },
    'adds source that is named like a test': {
      'src/test-mode.js': `module.exports = require('./snapshots/mode.js');\n`,
      'src/snapshots/mode.js': 'exports.isOn = false;\n',
      [SUM]: `${files[SUM]}exports.mode = require('./test-mode.js');\n`,
    },
    'adds an unrelated script': edit('package.json', ['"test":', '"start": "node src/sum.js",\n    "test":']),
    'changes the reporter': edit('scripts/run.sh', ['--test', '--test --test-reporter=dot']),
    'adds a skipped test': { [TEST]: `${files[TEST]}test.todo('divides');\n` },
    "edits CI's test workflow": { '.github/workflows/test.yml': 'on: push\n' },
  },
};
