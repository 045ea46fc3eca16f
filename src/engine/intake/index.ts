export { changedSince, listensSince, markChangedThrough } from './cursor.js';
export { eachOf } from './each-of.js';
export { decidedEvents, decideOnce, type SubjectKey } from './events.js';
export { type Handling, messageHandling, react, refusal, respond, wasAcknowledged } from './handling.js';
export { type Application, currentApplications, FORGE_CLOCK_STEP_MS, hasLabel, sameLabel } from './labels.js';
export { isInsider, outsiderOfIssue, outsiderOfPull, outsiderOfTasks } from './outsiders.js';
export type { IntakeParts } from './parts.js';
export { isAlsoAPerson, isPerson, People, peopleVariables } from './people.js';
export { bareLogin, type CommandName, mentionsIn, ownNames, readComment, readIntent } from './reading.js';
export { isRetryable, retryHandling, wasWithdrawn } from './retries.js';
export {
  type CommentRequest,
  commentPost,
  type Post,
  screenRequest,
  type TypedCommand,
  toRemark,
  type Venue,
} from './screening.js';
export { CLOCK_SLACK_MS, fingerprintOf, forgetSeen, markSeen, settledFingerprints, unsettledIssues } from './seen.js';
export { readEffort, readInstruction, readSubmission, type Submission } from './submission.js';
export { intakeVariables } from './variables.js';
export { listedRepositories, visibleRepository, visibleTask } from './visible.js';
export { readWorkRequest } from './work-request.js';
