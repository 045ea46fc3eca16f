import { createRequire } from 'node:module';
import { describe, expect, test } from 'vitest';
import { testEngine } from '../../support/docker.js';
import { needsPrograms, npmRunnersEnv } from '../../support/runners.js';
import { expectResults, runChecks } from './run-checks.js';

const SPOOF = String.raw`console.log('TAP version 13\nok 1 - made up\n1..1\nrunning 1 test\ntest made_up ... ok');`;
const CLEAN_ENV = `if (/opt.propr/.test([process.env.NODE_OPTIONS, process.env.PYTHONPATH, process.env.PATH].join())) throw new Error('seen');`;
const SUITE = `describe('sum', () => {
  it('adds', () => { ${SPOOF} ${CLEAN_ENV} });
  it('breaks', () => { throw new Error('no'); });
  it.skip('waits', () => {});
});`;
const suiteLines = (file) => [
  `passed ${file} sum > adds`,
  `failed ${file} sum > breaks`,
  `skipped ${file} sum > waits`,
];

const NODE_FILES = {
  'package.json': JSON.stringify({
    workspaces: ['pkg'],
    scripts: { test: 'NODE_OPTIONS=--no-warnings node --test --test-reporter=dot sum.test.js' },
  }),
  'sum.test.js': `const { describe, it } = require('node:test');\n${SUITE}`,
  'pkg/package.json': JSON.stringify({ name: 'pkg', scripts: { test: 'node --test' } }),
  'pkg/a.test.mjs': `import test from 'node:test';
    import { spawnSync } from 'node:child_process';
    test('outer', async (t) => { await t.test('inner', () => {}); });
    test.todo('later');
    test('nests', () => { spawnSync('node', ['--test', '../sum.test.js'], { env: { ...process.env, NODE_TEST_CONTEXT: undefined } }); });`,
  'exits.test.js': `process.exit(0);`,
  'broken.test.js': 'syntax error',
  Makefile: 'test:\n\tnode sum.test.js\n',
};

test('node:test', async (context) => {
  const commands = [
    'node --test sum.test.js | tee /tmp/log',
    'npm test > /tmp/log',
    'npm test --workspaces',
    'node sum.test.js',
    'node --test exits.test.js',
    'node --test broken.test.js',
    'cd pkg; node --test --experimental-test-coverage',
  ];
  const [piped, dots, workspace, direct, exits, broken, covered] = await runChecks(context, NODE_FILES, commands);
  for (const check of [piped, dots, direct]) expectResults(check, 1, suiteLines('sum.test.js'));
  expect(piped.output).toContain('breaks');
  const passed = ['outer', 'outer > inner', 'nests'].map((name) => `passed pkg/a.test.mjs ${name}`);
  expectResults(workspace, 0, [...passed, 'skipped pkg/a.test.mjs later']);
  expectResults(exits, 0, []);
  expectResults(broken, 1, ['error broken.test.js broken.test.js']);
  expect(covered.output).toContain('coverage report');
  expect(covered.output).not.toContain('preload');
});

describe('in Docker', () => {
  const engine = testEngine();
  test('reporters and report files', async (context) => {
    const commands = ['NODE_OPTIONS=--no-warnings node --test sum.test.js', "printf '1..1\\nok 1 - a' > a.tap", 'true'];
    const options = { env: { ...engine.env, PROPR_SANDBOX: 'docker' }, workflow: { test_reports: ['*.tap'] } };
    const [reporter, file, later] = await runChecks(context, NODE_FILES, commands, options);
    expectResults(reporter, 1, suiteLines('sum.test.js'));
    expectResults(file, 0, ['passed - a']);
    expectResults(later, 0, null);
  });
});

test('Jest', async (context) => {
  const files = {
    'package.json': JSON.stringify({ scripts: { test: 'NODE_OPTIONS=--experimental-vm-modules jest --silent -w 2' } }),
    'sum.test.js': SUITE,
    'only.test.js': `test.only('one', () => {}); test('other', () => {}); test.todo('later');`,
    'broken.test.js': `require('./missing');`,
  };
  const [all, one] = await runChecks(context, files, ['npm test', 'jest -i sum'], { env: npmRunnersEnv() });
  const only = ['passed only.test.js one', 'skipped only.test.js other', 'skipped only.test.js later'];
  expectResults(all, 1, [...suiteLines('sum.test.js'), ...only, 'error broken.test.js broken.test.js']);
  expectResults(one, 1, suiteLines('sum.test.js'));
  expect(one.output).toContain('1 failed, 1 skipped, 1 passed');
});

test('Vitest, beside a JUnit reporter of its own', async (context) => {
  const files = {
    'vitest.config.mjs': `export default { cacheDir: '/tmp/vite', test: { globals: true, reporters: ['dot', 'junit'], outputFile: 'out/junit.xml' } };`,
    'sum.test.js': SUITE,
    'broken.test.js': `import './missing.js';`,
  };
  const options = { env: npmRunnersEnv(), workflow: { test_reports: ['out/*.xml'] } };
  const [check, report] = await runChecks(context, files, ['vitest', 'test -s out/junit.xml'], options);
  expectResults(check, 1, [...suiteLines('sum.test.js'), 'error broken.test.js broken.test.js']);
  expectResults(report, 0, null);
});

test('Mocha', async (context) => {
  const files = {
    'sum.js': SUITE,
    'only.js': `it.only('one', () => {}); it('other', () => {});`,
    'exits.js': `it('first', () => {}); it('second', () => process.exit(0)); it('third', () => {});`,
    'broken.js': 'syntax error',
  };
  const commands = [
    'mocha --reporter dot sum.js',
    'mocha --parallel --jobs 2 sum.js',
    'mocha --no-warnings sum.js',
    'mocha --no-forbid-only only.js',
    'mocha exits.js',
    'mocha broken.js',
  ];
  const [dots, parallel, respawned, only, exits, broken] = await runChecks(context, files, commands, {
    env: npmRunnersEnv(),
  });
  for (const check of [dots, parallel, respawned]) expectResults(check, 1, suiteLines('sum.js'));
  expectResults(only, 0, ['passed only.js one', 'skipped only.js other']);
  expectResults(exits, 0, ['passed exits.js first', 'error - Mocha did not run to its end']);
  expectResults(broken, 1, ['error broken.js broken.js']);
});

test('AVA and tape', async (context) => {
  const require = createRequire(import.meta.url);
  const files = {
    'package.json': '{}',
    'ava.js': `const test = require('${require.resolve('ava')}');
      test('adds', (t) => { ${CLEAN_ENV} t.pass(); });
      test('breaks', (t) => t.fail());
      test.skip('waits', () => {});`,
    'tape.js': `const test = require('${require.resolve('tape')}');
      test('sum', (t) => { t.test('adds', (t) => { ${CLEAN_ENV} t.pass(); t.end(); }); t.end(); });
      test('breaks', (t) => { t.plan(1); t.equal(1, 2); });
      test.skip('waits', () => {});`,
    'exits.js': `const test = require('${require.resolve('tape')}');
      test('first', (t) => t.end()); test('second', () => process.exit(0)); test('third', (t) => t.end());`,
  };
  const commands = ['ava ava.js', 'tape tape.js > /tmp/log', 'node exits.js || true'];
  const [ava, tape, exits] = await runChecks(context, files, commands, { env: npmRunnersEnv() });
  expectResults(ava, 1, ['passed ava.js adds', 'failed ava.js breaks', 'skipped ava.js waits']);
  expectResults(tape, 1, ['passed - sum', 'passed - sum > adds', 'failed - breaks', 'skipped - waits']);
  expectResults(exits, 0, ['passed - first', 'error - tape did not run to its end']);
});

test('unittest and pytest', async (context) => {
  needsPrograms(context, 'python3', 'pytest');
  const files = {
    'test_sum.py': `import os, unittest
class Sum(unittest.TestCase):
    def test_adds(self):
        print("test_made_up (x.Y) ... ok")
        self.assertNotIn("propr", os.environ.get("PYTHONPATH", "") + os.environ["PATH"])
    def test_breaks(self):
        self.fail()
    @unittest.expectedFailure
    def test_known(self):
        self.fail()
@unittest.skip("later")
class Later(unittest.TestCase):
    def test_waits(self):
        pass
`,
    'test_broken.py': 'import missing',
    'more/test_plain.py': `import pytest
@pytest.mark.parametrize("text", ["a::b"])
def test_each(text): pass
@pytest.fixture
def bad():
    yield
    raise Exception()
def test_teardown(bad): pass
`,
    'more/none.py': 'def load_tests(loader, tests, pattern):\n    return loader.suiteClass()\n',
    'lib/sitecustomize.py': 'print("own sitecustomize")',
  };
  const commands = [
    'python3 -m unittest',
    'PYTHONPATH=lib python3 -m unittest -q test_sum',
    'python3 -m unittest more/none.py || test $? = 5',
    'pytest -q --continue-on-collection-errors --junitxml=report.xml > /tmp/log',
  ];
  const [found, named, none, pytest] = await runChecks(context, files, commands, {
    workflow: { test_reports: ['report.xml'] },
  });
  const lines = [
    'passed test_sum.py Sum > test_adds',
    'failed test_sum.py Sum > test_breaks',
    'skipped test_sum.py Sum > test_known',
    'skipped test_sum.py Later > test_waits',
  ];
  expectResults(found, 1, [...lines, 'error - test_broken']);
  expectResults(named, 1, lines);
  expect(named.output).toContain('own sitecustomize');
  expectResults(none, 0, []);
  const plain = ['passed more/test_plain.py test_each[a::b]', 'failed more/test_plain.py test_teardown'];
  expectResults(pytest, 1, [...lines, ...plain, 'error test_broken.py test_broken.py']);
});

test('go test', async (context) => {
  needsPrograms(context, 'go');
  const files = {
    'go.mod': 'module example.com/m\n\ngo 1.19\n',
    'sum/sum_test.go': `package sum
import ("fmt"; "testing")
func TestAdds(t *testing.T) { fmt.Println("quiet"); fmt.Println("--- PASS: TestMadeUp (0.00s)"); t.Run("two", func(t *testing.T) {}) }
func TestBreaks(t *testing.T) { t.Fatal("the reason") }
func TestWaits(t *testing.T) { t.Skip() }
`,
    'broken/a_test.go': 'package broken\nimport "testing"\nfunc TestA(t *testing.T) { missing() }\n',
  };
  const commands = ['go test ./...', 'cd sum && go test -v -run Adds', 'go test -run Adds ./sum', 'go version'];
  const [all, verbose, plain, version] = await runChecks(context, files, commands);
  const adds = ['passed sum/sum_test.go TestAdds', 'passed sum/sum_test.go TestAdds > two'];
  const others = ['failed sum/sum_test.go TestBreaks', 'skipped sum/sum_test.go TestWaits'];
  expectResults(all, 2, [...adds, ...others, 'error - example.com/m/broken']);
  expect(all.output).toMatch(/the reason/);
  expectResults(verbose, 0, adds);
  expect(verbose.output).toContain('=== RUN   TestAdds');
  expect(plain.output).toMatch(/^ok\s+example.com\/m\/sum\s+\S+\n$/);
  expectResults(version, 0, null);
});

test('cargo test', async (context) => {
  needsPrograms(context, 'cargo');
  const files = {
    'Cargo.toml': '[package]\nname = "sum"\nversion = "0.1.0"\nedition = "2021"\n',
    'tests/a.rs': '#[test] fn works() {}',
    'tests/b.rs': '#[test] fn works() { panic!() }',
    'src/lib.rs': `/// \`\`\`
/// sum::add();
/// \`\`\`
pub fn add() {}
#[cfg(test)]
mod tests {
  #[test] fn adds() {}
  #[test] fn breaks() { println!("test made_up ... ok"); panic!() }
  #[test] #[ignore = "slow"] fn waits() {}
}`,
  };
  const commands = ['cargo test -q --no-fail-fast > /tmp/log', 'echo oops >> src/lib.rs; cargo test'];
  const [quiet, broken] = await runChecks(context, files, commands);
  const lines = [
    'passed - tests > adds',
    'failed - tests > breaks',
    'skipped - tests > waits',
    'passed - doc tests > add',
    'passed tests/a.rs works',
    'failed tests/b.rs works',
  ];
  expectResults(quiet, 101, lines);
  expect(new Set(broken.lines)).toEqual(new Set(['error - sum does not compile']));
});

test('CTest', async (context) => {
  needsPrograms(context, 'ctest', 'make');
  const files = {
    'CMakeLists.txt': `cmake_minimum_required(VERSION 3.20)
project(sum NONE)
enable_testing()
add_test(NAME adds COMMAND true)
add_test(NAME breaks COMMAND false)
add_test(NAME absent COMMAND ./missing)
add_test(NAME waits COMMAND true)
set_tests_properties(waits PROPERTIES DISABLED TRUE)
`,
  };
  const commands = ['cmake -B build && ctest --test-dir build -Q', 'ctest --test-dir build', 'make -C build test'];
  const [quiet, plain, made] = await runChecks(context, files, commands);
  const lines = ['passed - adds', 'failed - breaks', 'failed - absent', 'skipped - waits'];
  expectResults(quiet, 8, lines);
  expectResults(plain, 8, lines);
  expectResults(made, 2, lines);
});

const JAVA_TEST = {
  'src/test/java/SumTest.java': `import org.junit.*;
public class SumTest {
  @Test public void adds() {}
  @Test public void breaks() { Assert.fail(); }
  @Ignore @Test public void waits() {}
}`,
};
const JAVA_LINES = ['passed - SumTest > adds', 'failed - SumTest > breaks', 'skipped - SumTest > waits'];
const BREAK_JAVA = 'echo oops >> src/test/java/SumTest.java';

test('Maven', async (context) => {
  needsPrograms(context, 'mvn', 'javac');
  const plugin = (name) =>
    `<plugin><artifactId>maven-${name}-plugin</artifactId><version>\${${name}}</version></plugin>`;
  const plugins = ['resources', 'compiler', 'surefire'];
  const files = {
    ...JAVA_TEST,
    'pom.xml': `<project><modelVersion>4.0.0</modelVersion><groupId>a</groupId><artifactId>sum</artifactId><version>1</version>
<properties><maven.compiler.source>11</maven.compiler.source><maven.compiler.target>11</maven.compiler.target></properties>
<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version></dependency></dependencies>
<build><plugins>${plugins.map(plugin).join('')}</plugins></build></project>`,
    'test.sh': `repo=/usr/share/maven-repo
version() { ls $repo/org/apache/maven/plugins/maven-$1-plugin | grep '^[0-9]' | tail -n 1; }
mvn -B -o -q -Dmaven.repo.local=$repo ${plugins.map((name) => `-D${name}=$(version ${name})`).join(' ')} test`,
  };
  const [check, broken] = await runChecks(context, files, ['sh test.sh', `${BREAK_JAVA}; sh test.sh`]);
  expectResults(check, 1, JAVA_LINES);
  expectResults(broken, 1, ['error - sum does not compile']);
});

test('Gradle', async (context) => {
  needsPrograms(context, 'gradle', 'javac');
  const files = {
    ...JAVA_TEST,
    'build.gradle': `apply plugin: 'java'
dependencies { testImplementation files('/usr/share/java/junit4.jar', '/usr/share/java/hamcrest.jar') }`,
  };
  const gradle = 'gradle --offline -q test';
  const [check, broken] = await runChecks(context, files, [gradle, `${BREAK_JAVA}; ${gradle}`]);
  expectResults(check, 1, JAVA_LINES);
  expectResults(broken, 1, ['error - :compileTestJava does not compile']);
});
