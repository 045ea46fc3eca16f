export { raceKind } from './judge.js';
export { raceReviewJob } from './review-job.js';
export { racePullRequests, raceWinnerJob } from './winner-job.js';
