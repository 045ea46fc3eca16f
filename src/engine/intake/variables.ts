import { variable } from '../../platform/config/index.js';

/** GitHub's labels have at most 50 characters, and the longest state adds `-processing`. */
const MAX_TRIGGER = 39;

export const intakeVariables = {
  POLLING_INTERVAL_MS: variable.milliseconds(
    'How often each repository is asked for labelled issues. With webhooks on, polls are five times as far apart.',
    60_000,
  ),
  PRIMARY_PROCESSING_LABELS: variable.custom(
    'The labels that start work, in any letter case. `repo add` creates the first.',
    `one or more labels of at most ${MAX_TRIGGER} characters, separated by commas`,
    variable
      .list('')
      .schema.refine((labels) => labels.length > 0 && labels.every((label) => label.length <= MAX_TRIGGER)),
    'AI,propr',
  ),
  GH_WEBHOOK_SECRET: variable.secret('Turns on `POST /webhook`, for any forge, and checks its signatures.'),
};
