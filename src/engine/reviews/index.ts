export { MAX_SCORE, parseReview, type ReviewAnswer, readReview } from './answer.js';
export { reviewPrompt } from './prompt.js';
