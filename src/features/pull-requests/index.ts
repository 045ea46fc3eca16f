export { autoMergeTopic, autoMergeVariables } from './auto-merge/auto-merge.js';
export { remarksOf } from './input.js';
export { PullsComparison } from './intake/compare.js';
export { type FollowUp, followUp, type Revert, revert } from './intake/direct.js';
export { pollPulls } from './intake/poll.js';
export type { PullIntakeParts } from './intake/watched.js';
export { followPullRequests, pullRequestKind } from './item.js';
export { concernsOnBranch, pullJobs } from './jobs.js';
export { Orders } from './orders.js';
