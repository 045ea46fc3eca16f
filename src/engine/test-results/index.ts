export { ENABLE_REPORTERS, installReporters } from './reporters.js';
export type { CheckTests, TestResult } from './types.js';
export { watchTests } from './watch.js';
