const { realpathSync } = require('node:fs');
const { pathToFileURL } = require('node:url');
const { begin, guarded, report, reportSuiteError } = require('./results.cjs');

const FILE_ERRORS = /^(uncaught-exception|unhandled-rejection|internal-error|worker-failed|process-exit)$/;

/** Every event of AVA's workers passes through its `RunStatus`. */
async function watch(main) {
  const path = realpathSync(main).replace(/\/entrypoints\/cli\.m?js$/, '/lib/run-status.js');
  if (!path.endsWith('/run-status.js')) return;
  const { prototype } = (await import(pathToFileURL(path))).default;
  const { emitStateChange } = prototype;
  prototype.emitStateChange = function (event) {
    guarded(reportEvent)(event);
    return emitStateChange.call(this, event);
  };
}

const brokenFiles = new Set();

function reportEvent({ type, title, testFile, skip, todo, knownFailing }) {
  begin();
  if (type === 'test-passed') report([title], testFile, knownFailing ? 'skipped' : 'passed');
  else if (type === 'test-failed') report([title], testFile, 'failed');
  else if (type === 'selected-test' && (skip || todo)) report([title], testFile, 'skipped');
  else if (type === 'hook-failed') reportSuiteError([title], testFile);
  else if (FILE_ERRORS.test(type) && !brokenFiles.has(testFile)) {
    brokenFiles.add(testFile);
    reportSuiteError([testFile || 'AVA'], testFile);
  }
}

module.exports = { watch };
