const { begin, guarded, report, reportSuiteError } = require('./results.cjs');

// While these are set, another suite or runner belongs to a test.
let rootSuite = null;
let activeRunner = null;

function watchRootSuite(suite) {
  if (rootSuite || activeRunner || !suite.root || process.env.MOCHA_WORKER_ID) return;
  rootSuite = suite;
  let loading = null;
  const startLoading = (_context, file) => {
    if (!file) return;
    begin();
    loading = file;
  };
  suite.on('pre-require', guarded(startLoading));
  suite.on('post-require', () => {
    loading = null;
  });
  process.on(
    'exit',
    guarded(() => loading && reportSuiteError([loading], loading)),
  );
}

function watchRunner(runner) {
  if (activeRunner || !runner.suite || process.env.MOCHA_WORKER_ID) return;
  activeRunner = runner;
  begin();
  const declared = new Set();
  runner.suite.eachTest((test) => declared.add(test));
  const reportExcluded = () => {
    // By now Mocha has dropped what `.only` leaves out.
    runner.suite.eachTest((test) => declared.delete(test));
    for (const test of declared) reportTest(test, 'skipped');
  };
  runner.once('start', guarded(reportExcluded));
  runner.on(
    'pass',
    guarded((test) => reportTest(test, 'passed')),
  );
  runner.on(
    'pending',
    guarded((test) => reportTest(test, 'skipped')),
  );
  runner.on(
    'fail',
    guarded((test) => reportTest(test, 'failed')),
  );
  runner.on('end', () => {
    activeRunner = null;
  });
  process.on(
    'exit',
    guarded(() => activeRunner === runner && reportSuiteError(['Mocha did not run to its end'])),
  );
}

function reportTest(test, status) {
  const file = test.file || test.parent?.file;
  if (status === 'failed' && test.type !== 'test')
    reportSuiteError(test.titlePath ? test.titlePath() : [test.title], file);
  else report(test.titlePath(), file, status);
}

module.exports = { watchRootSuite, watchRunner };
