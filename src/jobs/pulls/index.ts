export { approvalOf, isPerson } from './approval.js';
export { failedChecks } from './failed-checks.js';
export { decidedEvents, openedPull, tasksOfPull } from './history.js';
export {
  type Loop,
  type PullWork,
  pullTask,
  type Remark,
  remarksOf,
  type Subject,
  subjectOf,
  workOf,
} from './input.js';
export { Orders } from './orders.js';
export { obstacleOn, wasAbandoned } from './place.js';
export { type PullPost, postsOn, toRemark } from './posts.js';
export { type CommandName, namesOf, type Reading, readComment } from './reading.js';
export { shortCommit } from './revert.js';
export { roundTitle } from './ultrafix.js';
export { wholeChange } from './verdict.js';
