import { variable } from '../../platform/config/index.js';

export const goalsVariables = {
  GOAL_MAX_IDLE_ROUNDS: variable.integer(
    'A goal stops after this many rounds in a row that change nothing.',
    3,
    1,
    100,
  ),
  GOAL_MAX_ROUNDS: variable.integer('A goal stops after this many rounds, until it is resumed.', 100, 1, 10_000),
  GOAL_SESSION_LIMIT_MB: variable.integer(
    "The largest agent session, compressed, that is kept with a goal. Past it, the next round starts from the goal's notes.",
    32,
    1,
    256,
  ),
};
