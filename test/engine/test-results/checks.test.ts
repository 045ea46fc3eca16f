import { describe, expect, test } from 'vitest';
import { expectResults, runChecks } from './run-checks.js';

const junit = (...cases: string[]) => `<testsuite name="s">${cases.join('')}</testsuite>`;
const PASSING = junit('<testcase classname="Sum" name="adds"/>');

describe('the shell', () => {
  test('a failure counts in a pipeline and in a block of lines', async (context) => {
    const expected = {
      'false | tee /tmp/log': 1,
      '(exit 3)\necho later': 3,
      'echo first; false; true': 1,
      'for file in a b; do test $file = b; done': 1,
      'false || true': 0,
      'set +e\nfalse\ntrue': 0,
      'if false; then exit 1; fi\necho "$UNSET"': 0,
      "bash -c 'false | true; false; true'": 0,
      'test "$CI" = true': 0,
      'if command -v poetry; then poetry --version; fi': 0,
    };
    const checks = await runChecks(context, {}, Object.keys(expected));
    expect(Object.fromEntries(checks.map(({ command, exitCode }) => [command, exitCode]))).toEqual(expected);
    expect(checks.map(({ tests }) => tests)).toEqual(checks.map(() => null));
  });

  test("a check outlasts the hooks' limit, and ends at its own with no exit code", async (context) => {
    const workflow = { hooks: { timeout_ms: 1 }, limits: { check_timeout_ms: 300 } };
    const [check] = await runChecks(context, {}, ['sleep 600'], { workflow });
    expect(check).toMatchObject({ exitCode: null, timedOut: true });
    expect(check.output).toContain('timed out after 300 ms (limits.check_timeout_ms)');
    expect(check.durationMs).toBeGreaterThan(200);
  });

  test('only a check that fails after a denied connection has a network fault', async (context) => {
    const ask = `exec 3<>/dev/tcp/127.0.0.1/\${HTTPS_PROXY##*:}
printf 'CONNECT denied.invalid:443 HTTP/1.1\\r\\nHost: denied.invalid:443\\r\\n\\r\\n' >&3; read -r answer <&3`;
    const workflow = { network: { mode: 'restricted' } };
    const checks = await runChecks(context, {}, [`${ask}; false`, ask, 'false'], { workflow });
    expect(checks.map(({ networkFault }) => networkFault)).toEqual([true, false, false]);
  });
});

describe('test_reports', () => {
  test('only what this check wrote counts', async (context) => {
    const files = { 'out/committed.xml': PASSING, 'sample.txt': PASSING };
    const workflow = { test_reports: ['out/**'], hooks: { before_run: 'cp sample.txt out/setup.xml' } };
    const commands = [
      'true',
      "cp sample.txt 'out/a b.xml'; printf '1..1\\nnot ok 1 - breaks\\n' > out/b.tap; echo page > out/index.html",
      'true',
      'mv out/committed.xml out/moved.xml; ln -s ../sample.txt out/link.xml',
      'mkdir -p target/it/sample/target/surefire-reports; cp sample.txt "$_/TEST-Sum.xml"',
    ];
    const [before, writes, after, moves, fixture] = await runChecks(context, files, commands, { workflow });
    expectResults(writes, 0, ['passed - Sum > adds', 'failed - breaks']);
    for (const check of [before, after, moves, fixture]) expectResults(check, 0, null);
  });

  test('a malformed or oversized report is named, and the others still count', async (context) => {
    const command = 'head -c 60 sample.txt > a.xml; cp sample.txt b.xml; truncate -s 257M c.xml; : > d.xml';
    const workflow = { test_reports: ['*.xml'] };
    const [check] = await runChecks(context, { 'sample.txt': PASSING }, [command], { workflow });
    expect(check.lines).toEqual(['passed - Sum > adds']);
    expect(check.reportProblems).toEqual([
      expect.stringMatching(/^The test report a.xml is malformed: .*Its tests do not count.$/),
      expect.stringMatching(/^The test report c.xml is too large: it has more than 256 MiB/),
      expect.stringMatching(/^The test report d.xml is malformed/),
    ]);
  });
});
