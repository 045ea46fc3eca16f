const { begin, guarded, report, reportSuiteError } = require('./results.cjs');

/** Takes the module `@jest/test-result`, with which Jest's main process adds up the results of each file. */
function watch(testResult) {
  const before = {
    makeEmptyAggregatedTestResult: guarded(begin),
    addResult: guarded((_all, file) => reportFile(file)),
  };
  const watched = Object.create(Object.getPrototypeOf(testResult));
  for (const [name, descriptor] of Object.entries(Object.getOwnPropertyDescriptors(testResult))) {
    const value = (...args) => {
      before[name](...args);
      return testResult[name](...args);
    };
    Object.defineProperty(watched, name, name in before ? { value, enumerable: true } : descriptor);
  }
  return watched;
}

function reportFile({ testFilePath, testResults, testExecError }) {
  for (const { ancestorTitles, title, status, failing } of testResults) {
    const isResult = status === 'failed' || (status === 'passed' && !failing);
    report([...ancestorTitles, title], testFilePath, isResult ? status : 'skipped');
  }
  if (testExecError) reportSuiteError([testFilePath], testFilePath);
}

module.exports = { watch };
