export { HIGHEST_SCORE, parseReview, type ReviewAnswer, reviewProblem } from './answer.js';
export { reviewPrompt } from './prompt.js';
