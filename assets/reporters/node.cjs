// Waits for a test runner to start in this process. Their own reporter options would replace the user's reporters, so
// each is watched from the side.
const EventEmitter = require('node:events');
const Module = require('node:module');
const { SHIMS, guarded, hideReporters } = require('./results.cjs');

const watchEmitter = guarded((emitter, event) => {
  if (event === 'pre-require') require('./mocha.cjs').watchRootSuite(emitter);
  else if (event === 'test end') require('./mocha.cjs').watchRunner(emitter);
  else if (event === 'prerun' && emitter._progeny) require('./tape.cjs').watchTest(emitter);
  else if (emitter.constructor.name === 'TestsStream') require('./node-test.cjs').watch(emitter);
});

const { on } = EventEmitter.prototype;
EventEmitter.prototype.on = function addListener(event, listener) {
  watchEmitter(this, event);
  return on.call(this, event, listener);
};
EventEmitter.prototype.addListener = EventEmitter.prototype.on;

const load = Module._load;
Module._load = function (...args) {
  const loaded = load.apply(this, args);
  return args[0] === '@jest/test-result' ? require('./jest.cjs').watch(loaded) : loaded;
};

const main = process.argv[1] || '';
if (/\/vitest(\.mjs|\/dist\/cli\.js)?$/.test(main)) require('./vitest.cjs').watch();

// A script such as `NODE_OPTIONS=… jest` drops the preload, and the shim of `node` puts it back. That shim has just taken
// itself off the PATH, and Yarn puts a `node` of its own in front.
if (process.env.PATH && !process.env.PATH.includes(SHIMS)) process.env.PATH = `${SHIMS}:${process.env.PATH}`;
if (/\/yarn[^/]*$/.test(main)) {
  const { prototype } = require('node:child_process').ChildProcess;
  const { spawn } = prototype;
  prototype.spawn = function (options) {
    const envPairs = options.envPairs?.map((pair) => pair.replace(/^PATH=/, `PATH=${SHIMS}:`));
    return spawn.call(this, { ...options, envPairs });
  };
}

// With or without a reporter for it, a runner that this one's tests start must not count.
const [, runner] =
  /\/node_modules\/(?:\.bin\/)?(ava|uvu|tap|jasmine|qunit|playwright|cucumber-js)(\/|$)/.exec(main) || [];
if (runner) hideReporters();
if (runner === 'ava') {
  require('./ava.cjs')
    .watch(main)
    .catch(() => {});
}
