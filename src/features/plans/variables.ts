import { variable } from '../../platform/config/index.js';

export const plansVariables = {
  PLAN_POLL_INTERVAL_MS: variable.milliseconds('How often a running plan asks the forge what has merged.', 10_000),
};
