const { spawn } = require('node:child_process');
const { constants } = require('node:os');

/** A process that a test left running can hold the pipes open for ever. */
const DRAIN_MS = 1000;

/** Runs a program in this one's place, with its exit status. The caller reads the streams that it asks pipes for. */
function wrap(program, args, [stdout, stderr] = ['inherit', 'inherit']) {
  const child = spawn(program, args, { stdio: ['inherit', stdout, stderr] });
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT']) process.on(signal, () => child.kill(signal));
  // As in `go test | head`.
  process.stdout.on('error', () => child.kill('SIGPIPE'));
  child.on('error', () => {
    process.stderr.write(`${program}: command not found\n`);
    process.exitCode = 127;
  });
  child.on('exit', (code, signal) => {
    process.exitCode = signal ? 128 + constants.signals[signal] : code;
    const stopReading = () => {
      for (const stream of [child.stdout, child.stderr]) stream?.unref();
    };
    setTimeout(stopReading, DRAIN_MS).unref();
  });
  return child;
}

module.exports = { wrap };
