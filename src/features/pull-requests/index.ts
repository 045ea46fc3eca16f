export { autoMergeVariables, considerAutoMerge, mergeWhatIsReady } from './auto-merge/auto-merge.js';
export { pullSerialKey, remarksOf } from './input.js';
export { followUp, revert } from './intake/direct.js';
export { PullsLook } from './intake/look.js';
export { pollPulls } from './intake/poll.js';
export { pullJobs } from './jobs.js';
export { Orders } from './orders.js';
export { isReady, lastingConcerns } from './verdict.js';
