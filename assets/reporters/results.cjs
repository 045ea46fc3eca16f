// How a reporter hands its results to the service: a file of JSON lines for each process.
const { openSync, writeSync } = require('node:fs');

const RESULTS = '/opt/propr/results';
const SHIMS = `${RESULTS}/bin`;
const { stringify } = JSON;
const started = Date.now();

/** Gives a function that appends text. A test may mock the file system for a while, so a failed write is tried again. */
function openOutput(extension) {
  const fd = openSync(`${RESULTS}/${started}-${process.pid}.${extension}`, 'a');
  let unwritten = '';
  const append = (text) => {
    unwritten += text;
    try {
      if (unwritten) writeSync(fd, unwritten);
      unwritten = '';
    } catch {}
  };
  process.on('exit', () => append(''));
  return append;
}

/** Tests get the environment that they would have without reporters, so a runner that they start reports nothing. */
function hideReporters() {
  const ours = {
    NODE_OPTIONS: [' ', `--require=${__dirname}/preload.cjs`],
    PYTHONPATH: [':', `${__dirname}/python`],
    PATH: [':', SHIMS],
  };
  for (const [name, [separator, entry]] of Object.entries(ours)) {
    if (!process.env[name]) continue;
    const rest = process.env[name].split(separator).filter((each) => each !== entry);
    if (rest.length > 0) process.env[name] = rest.join(separator);
    else delete process.env[name];
  }
}

let append = null;

/** Says that this process is a test runner, even if it then runs no test. */
function begin() {
  hideReporters();
  if (!append) append = openOutput('jsonl');
}

function report(titles, file, status, isSuiteError) {
  append(`${stringify({ name: titles.filter(Boolean).join(' > '), file: file || null, status, isSuiteError })}\n`);
}

const reportSuiteError = (titles, file) => report(titles, file, 'failed', true);

/** A fault of a reporter must not reach the runner. */
function guarded(listener) {
  return (...args) => {
    try {
      listener(...args);
    } catch {}
  };
}

module.exports = { SHIMS, begin, guarded, hideReporters, openOutput, report, reportSuiteError };
