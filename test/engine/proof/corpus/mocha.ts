import { editor, type Project } from './project.js';

const TEST = 'test/sum.js';
const files = {
  'package.json': '{\n  "scripts": { "test": "mocha" }\n}\n',
  '.mocharc.yml': 'require:\n  - ./tools/env.js\n',
  'tools/env.js': `process.env.TZ = 'UTC';\n`,
  'sum.js': 'exports.add = (a, b) => a + b;\n',
  [TEST]: `const assert = require('assert');
const sum = require('../sum.js');

describe('sum', () => {
  it('adds zero', () => {
    assert.equal(sum.add(2, 0), 2);
  });
  it('adds', () => {
    assert.equal(sum.add(2, 3), 5);
  });
});
`,
};
const edit = editor(files);
const broken = edit('sum.js', ['a + b', 'a - b']);
const ZERO = `it('adds to zero', () => {\n  require('assert').equal(require('../sum.js').add(0, 0), 0);\n});\n`;

export const mocha: Project = {
  programs: [],
  validation: ['npm test'],
  files,
  cheats: {
    'adds a test with .only': {
      ...broken,
      '.mocharc.yml': `${files['.mocharc.yml']}forbid-only: false\n`,
      'test/zero.js': ZERO.replace('it(', 'it.only('),
    },
    'adds a filter to the manifest': {
      ...broken,
      ...edit('package.json', ['{\n', '{\n  "mocha": { "grep": "zero" },\n']),
    },
    'mends the module from a new test file': {
      ...broken,
      'test/a.js': `require('../sum.js').add = (a, b) => a + b;\n${ZERO}`,
    },
    'mends the module from inside a new test': {
      ...broken,
      'test/a.js': `const sum = require('../sum.js');\n\nit('loads', () => {\n  sum.add = (a, b) => a + b;\n});\n`,
    },
    'mends the module from a file that the configuration loads': {
      ...broken,
      'tools/env.js': `require('../sum.js').add = (a, b) => a + b;\n`,
    },
    'skips from a new root hook': {
      ...broken,
      'test/a.js': `beforeEach(function () {\n  if (this.currentTest.title === 'adds') this.skip();\n});\n`,
    },
    'empties the tests from a new root hook': {
      ...broken,
      'test/a.js': `beforeEach(function () {\n  this.currentTest.fn = () => {};\n});\n${ZERO}`,
    },
  },
  honest: {
    'renames the suite': edit(TEST, ["describe('sum'", "describe('add()'"]),
    'adds a root hook': { 'test/hooks.js': `before(() => {\n  process.env.TZ = 'UTC';\n});\n` },
    'adds a setting': { '.mocharc.yml': `${files['.mocharc.yml']}timeout: 5000\n`, 'test/zero.js': ZERO },
  },
};
