export {
  isNoWorse,
  judgeByBase,
  judgeBySource,
  judgeExits,
  lacksOnlyCoverage,
  mayBeOutOfPlace,
  mayHaveStandIns,
  newTestsFailing,
  unreportedTests,
} from './base-tests.js';
export { withInlineTestsOf } from './inline-tests.js';
export { flakyKeys, judge, MAX_LISTED_TESTS, namesOf, testsOf } from './judge.js';
export { anyFailed, failedTests, failsSteadily, hasTransientFault, type Observation, observe } from './observation.js';
export { digest, findObservation, keepObservation, knownFlaky, noteFlaky, pruneObservations } from './store.js';
export { type Overlay, type Survey, surveyChange } from './survey.js';
export { isCode, isTestFile, isTestPath } from './test-paths.js';
export { listed, nameOf } from './wording.js';
