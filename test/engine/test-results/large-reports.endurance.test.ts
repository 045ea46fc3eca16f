import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { expect, test } from 'vitest';
import { read } from './read.js';
import { runChecks } from './run-checks.js';

setFlagsFromString('--expose-gc');
const collectGarbage = runInNewContext('gc');
const heldMiB = () => {
  collectGarbage();
  return process.memoryUsage().heapUsed / 2 ** 20;
};

const OUTPUT = 'x'.repeat(2000);
const FORMATS = {
  JUnit: {
    start: () => '<testsuite>',
    test: (n) => `<testcase classname="a.Suite" name="test number ${n}"><system-out>${OUTPUT}</system-out></testcase>`,
    end: '</testsuite>',
  },
  TAP: { start: (count) => `1..${count}\n`, test: (n) => `ok ${n} - test number ${n}\n# ${OUTPUT}\n`, end: '' },
};

test.for(['JUnit', 'TAP'])('%s of 100,000 tests and 200 MB is read in bounded memory', async (name) => {
  const format = FORMATS[name];
  const before = heldMiB();
  let peak = 0;
  function* pieces() {
    yield format.start(100_000);
    for (let n = 1; n <= 100_000; n++) {
      yield format.test(n);
      if (n % 25_000 === 0) peak = Math.max(peak, heldMiB());
    }
    yield format.end;
  }
  const { tests, problems } = await read(pieces());
  const held = Math.max(peak, heldMiB()) - before;
  console.info(`${name}: ${held.toFixed(0)} MiB held`);
  expect([tests?.length, problems]).toEqual([100_000, []]);
  expect(held).toBeLessThan(64);
});

test('one test more is refused, from a file and from the output', async (context) => {
  const cases = (count) =>
    `{ echo '<testsuite>'; seq -f '<testcase name="t%.0f"/>' ${count}; echo '</testsuite>'; } > a.xml`;
  const printed = "echo 'TAP version 13'; seq -f 'ok %.0f' 100001; echo 1..100001";
  const workflow = { test_reports: ['a.xml'] };
  const [fits, ...larger] = await runChecks(context, {}, [cases(100_000), cases(100_001), printed], { workflow });
  expect(fits.tests).toHaveLength(100_000);
  for (const check of larger) {
    expect(check).toMatchObject({ tests: null, reportProblems: [expect.stringContaining('more than 100000 tests')] });
  }
});
