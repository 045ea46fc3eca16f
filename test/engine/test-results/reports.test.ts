import fc from 'fast-check';
import { expect, test } from 'vitest';
import { isJavaReport } from '../../../src/engine/test-results/formats/java-build.js';
import { read } from './read.js';
import { linesOf } from './run-checks.js';

const results = fc.array(
  fc.record({
    name: fc.stringMatching(/^[a-zé日]([a-z <&"é日]{0,8}[a-z])?$/),
    status: fc.constantFrom('passed', 'failed', 'skipped'),
  }),
  { minLength: 1, maxLength: 8 },
);
const escaped = (name: string) => name.replace(/[<&"]/g, (character) => `&#${character.charCodeAt(0)};`);
const INSIDE = { passed: '<system-out><![CDATA[<failure/>]]></system-out>', failed: '<error/>', skipped: '<skipped/>' };
const WRITERS = {
  JUnit: (tests) => [
    '<?xml version="1.0"?>',
    '<testsuites><testsuite>',
    ...tests.map(({ name, status }) => `<testcase name="${escaped(name)}">${INSIDE[status]}</testcase>`),
    '</testsuite></testsuites>',
  ],
  TAP: (tests) => [
    'TAP version 13',
    ...tests.flatMap(({ name, status }, index) => [
      `${status === 'failed' ? 'not ' : ''}ok ${index + 1} - ${name}${status === 'skipped' ? ' # SKIP' : ''}`,
      ...['  ---', '  output: |', '    ok 1 - printed', '  ...'],
    ]),
    `1..${tests.length}`,
  ],
};

test.for(['JUnit', 'TAP'])('%s reads the same however it is saved and however it arrives', async (format) => {
  const saving = [fc.constantFrom('', '\uFEFF', '\n'), fc.constantFrom('\n', '\r\n', '\n\n')] as const;
  await fc.assert(
    fc.asyncProperty(results, ...saving, fc.integer({ min: 1, max: 40 }), async (tests, start, lineEnd, size) => {
      const bytes = Buffer.from(start + WRITERS[format](tests).join(lineEnd));
      const pieces = Array.from({ length: Math.ceil(bytes.length / size) }, (_, index) =>
        bytes.subarray(index * size, (index + 1) * size),
      );
      expect(await read(pieces)).toEqual({ tests: tests.map((each) => ({ ...each, file: null })), problems: [] });
    }),
    { seed: 1, numRuns: 60 },
  );
});

test.for(['JUnit', 'TAP'])('no test counts of %s that is cut short', async (format) => {
  await fc.assert(
    fc.asyncProperty(results, fc.nat(), async (tests, cut) => {
      const text = WRITERS[format](tests).join('\n');
      const problems = [expect.stringContaining('is malformed')];
      expect(await read([text.slice(0, cut % text.length)])).toEqual({ tests: null, problems });
    }),
    { seed: 1, numRuns: 60 },
  );
});

test.for([
  ['another kind of XML', '<coverage><testcase name="a"/></coverage>'],
  ['an entity of its own', '<!DOCTYPE a [<!ENTITY b "c">]><testsuite><testcase name="&b;"/></testsuite>'],
  ['endless nesting', '<testsuite>'.repeat(1000)],
  ['UTF-16', Buffer.from('\uFEFF<testsuite><testcase name="a"/></testsuite>', 'utf16le')],
  ['a plan with more tests', '1..2\nok 1 - a\n'],
] as const)('a report with %s is malformed', async ([, text]) => {
  expect(await read([text])).toEqual({ tests: null, problems: [expect.stringContaining('is malformed')] });
});

test.for([
  [
    'a test that passed when Surefire ran it again',
    '<testsuite><testcase classname="A" name="b"><flakyFailure/></testcase></testsuite>',
    ['passed - A > b'],
  ],
  [
    'files, and a class that could not be set up',
    `<testsuite file="/home/node/workspace/a.php"><testcase classname="A" name="initializationError"><error/></testcase>
     <testcase name="b" file="/etc/b"/></testsuite>`,
    ['error a.php A > initializationError', 'passed - b'],
  ],
  [
    'names that vary between runs',
    '<testsuite><testcase name="reads /tmp/tmpa1b2c3/x as Foo@1a2b3c4d, &lt;f at 0x7f12345678>"/></testsuite>',
    ['passed - reads /tmp/…/x as Foo@…, <f at 0x…>'],
  ],
  [
    'subtests, with their times',
    '# Subtest: a\n    ok 1 - b # time=3ms\n    not ok 2 - c # TODO\n    1..2\nok 1 - a # time=5ms\n1..1\n',
    ['passed - a > b', 'skipped - a > c'],
  ],
  ['a bail-out', '1..2\nok 1 - a\nBail out!\n', ['error - The TAP stream ended early', 'passed - a']],
] as const)('reads %s', async ([, text, lines]) => {
  expect(linesOf((await read([text])).tests)).toEqual(lines);
});

test("Maven's and Gradle's reports are found in any module, but not in a fixture", () => {
  const own = ['target/surefire-reports', 'a/b/target/failsafe-reports', 'app/build/test-results/test'];
  const others = ['target/it/a/target/surefire-reports', 'src/test/a/build/test-results/test', 'docs/test-results'];
  expect([...own, ...others].filter((folder) => isJavaReport(`${folder}/TEST-A.xml`))).toEqual(own);
});
