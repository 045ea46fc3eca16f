export { branchName } from './branch.js';
export { proofStatus, STATUS_CONTEXT } from './commit-status.js';
export {
  agentAndModel,
  concernsList,
  forComment,
  formatCost,
  notesList,
  runFacts,
  type TaskUrl,
  taskLink,
  whyItEnded,
} from './format.js';
export { type LabelState, stateByOutcome, stateLabels, statesOf } from './labels.js';
export { type LastingConcerns, lastingConcerns } from './lasting-concerns.js';
export { proofSection } from './proof.js';
export { askForProposal, readProposal, TITLE_LIMIT } from './proposal.js';
export { publicView } from './public-view.js';
export { attemptLine, NEEDS_INPUT, progress, RETRY_ADVICE } from './status.js';
export { taskUrlOf } from './task-url.js';
