// Every Node process of a check loads this file first, so it must parse in any version and never throw.
try {
  if (require('node:worker_threads').isMainThread) require('./node.cjs');
} catch (_error) {
  // The check is then judged by its exit code.
}
