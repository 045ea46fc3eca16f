export { isUnderWay } from './entrants.js';
export { judgeRaces } from './judge.js';
export { followEntrant, raceId, raceNote, resultOf, statesWithRaces } from './results.js';
export { raceReviewJob, standingFor } from './review-job.js';
