export const REVIEW_JOB = 'processRaceReview';
export const WINNER_JOB = 'processRaceWinner';
