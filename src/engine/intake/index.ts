export {
  type Application,
  currentApplications,
  laterOneStarted,
  recordVerdict,
  type Verdict,
  verdictOn,
} from './applications.js';
export { attachedImages, type Post } from './attachments.js';
export { eachOf } from './each-of.js';
export { outsiderOfIssue, outsiderOfPull, outsiderOfTasks } from './outsiders.js';
export { People, peopleVariables } from './people.js';
export { CLOCK_SLACK_MS, fingerprintOf, forgetSeen, markSeen, settledFingerprints } from './seen.js';
export { intakeVariables } from './variables.js';
export { visibleRepository, visibleTask } from './visible.js';
export { verifiedPayload } from './webhook.js';
export { listedRepositories, readWorkRequest } from './work-request.js';
