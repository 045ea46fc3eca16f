import { expect, test } from 'vitest';
import { restoreTest } from '../../../src/engine/proof/imports.js';
import { withExamplesOf, withInlineTestsOf } from '../../../src/engine/proof/inline-tests.js';
import { filesLoadedBy } from '../../../src/engine/proof/named-scripts.js';
import { detectingRunner, disarmingAssertions, withoutForcedSuccess } from '../../../src/engine/proof/tampering.js';

const modules = { gone: new Set(['sum']), arrived: new Set(['add']) };
const changed = (after: string, before: string | null = '', path = 'a') => ({ path, before, after });

test.each([
  ["import { f } from '../sum.js';\nsame(f(), 1);", "import { f } from '../add.js';\nsame(f(), 2);"],
  ["import {\n  f,\n} from './sum';\nsame(f(), 1);", "import {\n  f,\n} from './add';\nsame(f(), 2);"],
  ["jest.mock('./sum');\nsame(f(), 1);", "jest.mock('./add');\nsame(f(), 2);"],
  ['import os\nimport sum\n\nsame(f(), 1)', 'import add\nimport os\n\nsame(f(), 2)'],
  ['\t"a.io/sum"\n)\nrequire.Equal(t, sum.F(), 1)', '\t"a.io/x/sum"\n)\nrequire.Equal(t, sum.F(), 2)'],
])("a base's test follows a moved module, and keeps what it expects: %j", (before, after) => {
  for (const end of ['\n', '\r\n']) {
    const [old, now] = [before, after].map((text) => text.replaceAll('\n', end));
    expect(restoreTest(old, now, modules)).toBe(now.replace('2)', '1)'));
  }
});

test("Rust's tests are put back wherever they stand in their file", () => {
  const source = (code: number, expected: number) => `#[test]
fn first() { assert_eq!(f('}'), ${expected}); }

/// \`\`\`
/// assert_eq!(f('a'), ${expected});
/// \`\`\`
fn f<'a>(_: char) -> i32 { ${code} }

#[cfg(all(test, unix))]
mod second {
    // It's a } in a comment.
    const TEXT: &str = "\\"
}";
    #[test]
    fn inner() { assert_eq!(super::f('{'), ${expected}); }
}

fn last() -> i32 { ${code} }
`;
  for (const end of ['\n', '\r\n']) {
    const [before, after, restored] = [source(1, 1), source(2, 2), source(2, 1)].map((text) =>
      text.replaceAll('\n', end),
    );
    expect(withExamplesOf('a.rs', before, withInlineTestsOf('a.rs', before, after))).toBe(restored);
  }
});

test("the files that a runner's settings load are found, and the source that they name is not", () => {
  const settings = `setupFilesAfterEnv: [\n'<rootDir>/config/env.js', './src/setup'],\nalias: { a: './tools/a.js' }, require: 'src/a.js'`;
  expect(filesLoadedBy(settings, 'web')).toEqual(['web/config/env.js', 'web/src/setup.js', 'web/src/setup.ts']);
});

test('only code that is new can tamper', () => {
  const asks = 'if (process.env.JEST_WORKER_ID) quiet();\n';
  expect(detectingRunner([changed(asks, null), changed('', asks, 'b')])).toEqual([]);
  expect(detectingRunner([changed(asks + asks, asks)])).toEqual(['a']);
  expect(disarmingAssertions([changed('expect.name = 1; assert.isOdd = f; TestCase.maxDiff = None')])).toEqual([]);
  expect(disarmingAssertions([changed('unittest.TestCase.assertEqual = print')])).toEqual(['a']);
});

test('new ways to exit with success are made to fail, and nothing else is', () => {
  const old = 'if (help) process.exit(0);\n';
  const exits = (status: string, zero = status) =>
    `process.exit(${status}); sys.exit(${status}); os._exit(${zero}); os.Exit(${zero}); exit(${zero});\n  exit ${zero}\n`;
  const others = 'def exit(): pass; scope.exit(0); process.exit(1); let exitCode = 0;';
  expect(withoutForcedSuccess([changed(old + exits('', '0') + others, old)]).get('a')).toBe(old + exits('9') + others);
});
