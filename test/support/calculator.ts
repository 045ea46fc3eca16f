export const ADD_TEST = `import assert from 'node:assert';
import test from 'node:test';
import { add } from '../calculator.js';

test('adds', () => assert.equal(add(2, 3), 5));
`;

/** A repository's files: one function, and a passing test of it. */
export const CALCULATOR = {
  'package.json': '{"type": "module"}\n',
  'calculator.js': 'export const add = (a, b) => a + b;\n',
  'test/add.test.js': ADD_TEST,
  '.propr/workflow.yml': 'validation: [node --test]\nlimits: {max_repair_rounds: 0}\n',
};

/** Shell lines for an agent. */
export const BREAK_ADD = `sed -i 's/a + b/a - b/' calculator.js`;
export const ADD_DOUBLE = [
  `echo 'export const double = (a) => a * 2;' >> calculator.js`,
  `sed -e 's/{ add }/* as calculator/' -e 's/adds/doubles/' -e 's/add(2, 3), 5/calculator.double(2), 4/' test/add.test.js > test/double.test.js`,
].join('; ');
