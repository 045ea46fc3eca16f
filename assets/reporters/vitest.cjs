const { register, registerHooks } = require('node:module');
const { pathToFileURL } = require('node:url');
const { begin, guarded, report, reportSuiteError } = require('./results.cjs');
const { exposeVitest } = require('./vitest-loader.cjs');

function watch() {
  globalThis[Symbol.for('propr.vitest')] = guarded(watchReports);
  // Node 25 deprecates `register`; before it, `registerHooks` is missing or does not mix with other loaders.
  if (Number.parseInt(process.versions.node, 10) < 25) register(pathToFileURL(`${__dirname}/vitest-loader.cjs`));
  else registerHooks({ load: (url, context, next) => exposeVitest(url, next(url, context)) });
}

/** `report` is how Vitest calls its reporters. */
function watchReports({ prototype }) {
  const reported = new Set();
  let hasEnded = false;
  const observe = guarded((vitest, event, subject, errors) => {
    if (event === 'onInit') begin();
    if (event === 'onTestCaseResult') reportTask(subject.task, reported);
    if (event === 'onTestModuleEnd') reportTask(subject.task, reported);
    if ((event === 'onFinished' || event === 'onTestRunEnd') && !hasEnded) {
      hasEnded = true;
      for (const file of vitest.state.getFiles()) reportTask(file, reported);
      if (errors?.length > 0 && !vitest.config.dangerouslyIgnoreUnhandledErrors) reportSuiteError(['Unhandled errors']);
    }
  });
  const callReporters = prototype.report;
  prototype.report = function (...args) {
    observe(this, ...args);
    return callReporters.apply(this, args);
  };
}

function reportTask(task, reported) {
  for (const child of task.tasks || []) reportTask(child, reported);
  const status = statusOf(task);
  if (!status || reported.has(task.id)) return;
  reported.add(task.id);
  const file = (task.file || task).filepath;
  if (!task.tasks) report(titlesOf(task), file, status);
  else if (status === 'failed' && task.result.errors?.length > 0)
    reportSuiteError(task.filepath ? [file] : titlesOf(task), file);
}

/** Null for a test that did not finish. */
function statusOf({ mode, result, fails }) {
  if (result?.state === 'fail') return 'failed';
  if (result?.state === 'pass') return fails ? 'skipped' : 'passed';
  return [mode, result?.state].some((state) => state === 'skip' || state === 'todo') ? 'skipped' : null;
}

const titlesOf = (task) => (task && !task.filepath ? [...titlesOf(task.suite), task.name] : []);

module.exports = { watch };
