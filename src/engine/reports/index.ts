export { branchName } from './branch.js';
export { proofStatus, STATUS_CONTEXT } from './commit-status.js';
export {
  agentAndModel,
  concernsList,
  formatCost,
  formatTime,
  notesList,
  runFacts,
  type TaskUrl,
  taskLink,
  whyItEnded,
} from './format.js';
export { type LabelState, stateByOutcome, stateLabels, statesOf } from './labels.js';
export { proofSection } from './proof.js';
export { askForProposal, readProposal, TITLE_LIMIT } from './proposal.js';
export { taskUrlOf } from './task-url.js';
