// Runs `go test` with `-json`, and prints what it would have printed without.
const { existsSync, readdirSync, readFileSync } = require('node:fs');
const { dirname, join, resolve } = require('node:path');
const { createInterface } = require('node:readline');
const { begin, guarded, report, reportSuiteError } = require('./results.cjs');
const { wrap } = require('./wrap.cjs');

const STATUS = { pass: 'passed', fail: 'failed', skip: 'skipped' };

const args = process.argv.slice(2);
const flags = [...args, ...(process.env.GOFLAGS || '').split(' ')];
const hasFlag = (names) => flags.some((flag) => new RegExp(`^--?(test\\.)?(${names})(=(?!false)|$)`).test(flag));
const wantsJson = hasFlag('json');
const isVerbose = hasFlag('v');
const packages = new Map();

// `-C folder` must stay the first flag, before or after the command.
const folderAt = args.slice(0, 2).findIndex((arg) => /^-C(=|$)/.test(arg));
const folderArgs = folderAt < 0 ? [] : args.slice(folderAt, folderAt + (args[folderAt] === '-C' ? 2 : 1));
const folder = resolve(folderArgs.join('=').slice('-C='.length));

if (args[folderAt === 0 ? folderArgs.length : 0] !== 'test' || hasFlag('c|n|h|help|list|bench|fuzz')) {
  wrap('go', args);
} else {
  begin();
  if (!wantsJson) args.splice(folderArgs.length + 1, 0, '-json');
  createInterface({ input: wrap('go', args, ['pipe', 'inherit']).stdout }).on('line', readLine);
}

function readLine(line) {
  const event = parseEvent(line);
  if (wantsJson || !event) process.stdout.write(`${line}\n`);
  if (!event) {
    // Before Go 1.24, a failed build is no event.
    const [, name] = /^FAIL\s+(\S+) \[(build|setup) failed\]/.exec(line) || [];
    if (name) reportSuiteError([name]);
  } else if (event.Action === 'build-output') {
    if (!wantsJson) process.stderr.write(event.Output);
  } else if (event.Package) {
    if (!packages.has(event.Package))
      packages.set(event.Package, { output: [], running: new Set(), failed: new Set() });
    if (!wantsJson) print(event, packages.get(event.Package));
    guarded(record)(event, packages.get(event.Package));
  }
}

function parseEvent(line) {
  try {
    const event = JSON.parse(line);
    return event.Action ? event : null;
  } catch {
    return null;
  }
}

/** Without `-v`, Go shows only a summary of a package that passed, and only the failures of another. */
function print({ Action, Test, Output }, { output, running, failed }) {
  if (Action === 'output' && isVerbose) process.stdout.write(Output);
  else if (Action === 'output' && !Output.startsWith('=== ')) output.push({ Test, Output });
  if (Test || !STATUS[Action]) return;
  const isShown = (line) => !line.Test || failed.has(line.Test) || running.has(line.Test);
  const all = output.splice(0);
  for (const line of Action === 'fail' ? all.filter(isShown) : all.slice(-1)) process.stdout.write(line.Output);
}

function record({ Action, Package, Test, Output }, state) {
  if (Action === 'run') state.running.add(Test);
  if (Output?.startsWith('panic: ')) state.hasPanicked = true;
  if (!STATUS[Action]) return;
  if (!Test) {
    const endedEarly = state.failed.size === 0 || state.running.size > 0 || state.hasPanicked;
    if (Action === 'fail' && endedEarly) reportSuiteError([Package]);
    return;
  }
  // Without a start, the result is text that a test printed.
  if (!state.running.delete(Test)) return;
  if (Action === 'fail') state.failed.add(Test);
  if (!state.files) state.files = filesOfTests(Package);
  const titles = Test.split('/');
  const file = state.files.get(titles[0]);
  report(file ? titles : [Package, ...titles], file, STATUS[Action]);
}

/** By the name of each test function. Empty for a package outside the module. */
function filesOfTests(importPath) {
  const files = new Map();
  try {
    let root = folder;
    while (root !== '/' && !existsSync(join(root, 'go.mod'))) root = dirname(root);
    const [, name] = /^module\s+"?([^\s"]+)/m.exec(readFileSync(join(root, 'go.mod'), 'utf8'));
    if (!`${importPath}/`.startsWith(`${name}/`)) return files;
    const source = join(root, importPath.slice(name.length));
    for (const file of readdirSync(source).filter((each) => each.endsWith('_test.go'))) {
      const path = join(source, file);
      for (const [, test] of readFileSync(path, 'utf8').matchAll(/^func ([^\s(]+)\(/gm)) files.set(test, path);
    }
  } catch {}
  return files;
}
