export type { IssueInput } from './issue/input.js';
export { stateLabels } from './issue/labels.js';
export { FORGE_CLOCK_STEP_MS, hasLabel, sameLabel, withdrawalReason } from './issue/withdrawal.js';
export { createJobTypes, jobsVariables } from './job-types.js';
export { code, cut, inline, paragraphs } from './shared/markdown.js';
export { People } from './shared/people.js';
