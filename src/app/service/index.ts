export { diagnose } from './diagnose.js';
export { replayOnce } from './replay-once.js';
export { resetQueue } from './reset-queue.js';
export { restore } from './restore.js';
export { checkLiveOnce, runOnce, tryOnce } from './run-once.js';
export { startService } from './serve.js';
export type { RunOnceOptions, ServiceOptions, TryOnceOptions } from './types.js';
