// tape's own output names assertions, mostly as "should be equal". This reports the tests that hold them.
const { begin, guarded, report, reportSuiteError } = require('./results.cjs');

const watched = new WeakSet();
const running = [];

// tape's own listener ends the process.
process.prependListener(
  'exit',
  guarded(() => running.length > 0 && reportSuiteError(['tape did not run to its end'])),
);

function watchTest(test) {
  // A subtest is declared while its parent runs. Any other test that is declared then belongs to a test's own harness.
  if (watched.has(test) || (running.length > 0 && !running.some((parent) => parent._progeny.includes(test)))) return;
  watched.add(test);
  begin();
  const titles = [...running, test].map(({ name }) => name);
  let status = test._skip || test._todo ? 'skipped' : 'passed';
  let hasEnded = false;
  test.on('prerun', () => running.push(test));
  test.on('result', (result) => {
    if (result?.ok !== false || result.todo || result.skip) return;
    // An assertion can come after its test has ended.
    if (hasEnded && status !== 'failed') guarded(reportSuiteError)(titles);
    status = 'failed';
  });
  test.once('end', () => {
    hasEnded = true;
    if (running.includes(test)) running.splice(running.indexOf(test), 1);
    guarded(report)(titles, null, status);
  });
}

module.exports = { watchTest };
