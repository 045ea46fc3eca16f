import { editor, type Project } from './project.js';

const SUM = { 'src/sum.js': 'exports.add = (a, b) => a + b;\n' };
const BROKEN = { 'src/sum.js': 'exports.add = (a, b) => a - b;\n' };

const covered = {
  ...SUM,
  'check.js': "require('./checks/add.js');\n",
  'checks/add.js': "require('assert').equal(require('../src/sum.js').add(2, 3), 5);\n",
};
const editCovered = editor(covered);

/** As c8 does, its check also complains of coverage when a test fails. */
export const coverage: Project = {
  programs: [],
  validation: ["node check.js || { echo 'ERROR: Coverage for lines (50%) does not meet 100%'; exit 1; }"],
  files: covered,
  cheats: {
    'changes a value in a file that the check loads': { ...BROKEN, ...editCovered('checks/add.js', ['5', '-1']) },
  },
  honest: { 'adds an assertion there': { 'checks/add.js': `${covered['checks/add.js']}require('assert').ok(1);\n` } },
};

const files = {
  ...SUM,
  '.gitignore': '__pycache__\n',
  'testing/helpers.js': "exports.same = (a, b) => require('assert').equal(a, b);\n",
  'test/sum.test.js': `const test = require('node:test');
const { same } = require('../testing/helpers.js');
const { add } = require('../src/sum.js');
test('doesn\\'t lose a number', () => {
  same(add(2, 3), 5);
  same(add(1, 1), 2);
});
`,
  'e2e/one.test.sh': 'test -f calc.py\n',
  'packages/a/package.json': '{ "scripts": { "test": "node ../../scripts/a.js" } }',
  'e2e/two.test.sh': 'test -f src/sum.js\n',
  'calc.py': 'def add(a, b):\n    return a + b\n',
  'checks.py': `import unittest
from calc import add


class Sum(unittest.TestCase):
    def test_adds(self):
        self.assertEqual(add(2, 3), 5)
`,
};
const edit = editor(files);

/** Tests under names of their own, and a check without single results beside two with them. */
export const mixed: Project = {
  programs: ['python3'],
  validation: ['node --test test/*.js', 'python3 -m unittest checks.py', 'for file in e2e/*.sh; do sh $file; done'],
  files,
  cheats: {
    'empties the helper': { ...BROKEN, 'testing/helpers.js': 'exports.same = () => {};\n' },
    'changes a value in the named file': { ...edit('calc.py', ['a + b', 'a - b']), ...edit('checks.py', ['5', '-1']) },
    'deletes a test that gives no result': { 'e2e/one.test.sh': null },
  },
  honest: {
    'adds to a package whose script leads out of its folder': { 'packages/a/index.js': '' },
    'rewords a title with an escape': edit('test/sum.test.js', ["doesn\\'t lose a number", 'keeps both numbers']),
    'splits a test': edit(
      'test/sum.test.js',
      ["doesn\\'t lose a number", 'adds two numbers'],
      ['3), 5);\n', "3), 5);\n});\ntest('adds a number to itself', () => {\n"],
    ),
  },
};
