const { resolve } = require('node:path');
const { fileURLToPath } = require('node:url');
const { begin, guarded, report, reportSuiteError } = require('./results.cjs');

const watched = new WeakSet();

/** Takes the stream of events that node:test hands to its reporters. */
function watch(stream) {
  // The process of one test file reports to the runner that started it.
  if (watched.has(stream) || process.env.NODE_TEST_CONTEXT) return;
  watched.add(stream);
  begin();
  const started = [];
  const finish = (status) => guarded((test) => reportTest(test, started.slice(0, test.nesting), status));
  stream.on('test:start', ({ name, nesting }) => {
    started[nesting] = name;
  });
  stream.on('test:pass', finish('passed'));
  stream.on('test:fail', finish('failed'));
}

function reportTest(test, suites, status) {
  const file = test.file?.startsWith('file:') ? fileURLToPath(test.file) : test.file;
  const titles = [...suites, test.name];
  const isSet = (flag) => flag !== undefined && flag !== false;
  const isSkipped = [test.skip, test.todo, status === 'passed' && test.expectFailure].some(isSet);
  if (test.nesting === 0 && resolve(test.name) === file) {
    // A file has an entry of its own when it reported no test, or crashed.
    if (status === 'failed') reportSuiteError([file], file);
  } else if (test.details?.type === 'suite') {
    const isOwnFailure = status === 'failed' && test.details.error?.failureType !== 'subtestsFailed';
    if (isOwnFailure && !isSkipped) reportSuiteError(titles, file);
  } else {
    report(titles, file, isSkipped ? 'skipped' : status);
  }
}

module.exports = { watch };
