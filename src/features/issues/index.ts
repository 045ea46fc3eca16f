export { type AnnounceParts, announce, type Presentation } from './announce.js';
export { holdLabelledIssues } from './backfill.js';
export { diagnoseBranchRules } from './branch-rules.js';
export { compareIssue, pollIssues } from './compare.js';
export { applicationOf, type IssueInput, inputOf, issueInputSchema } from './input.js';
export { issueKinds } from './items.js';
export { assignIssue, ISSUE_JOB, type IssueJobParts, issueJob, type PullRequestFor } from './job.js';
export { submit } from './submit.js';
export { currentWithdrawal } from './withdrawal.js';
