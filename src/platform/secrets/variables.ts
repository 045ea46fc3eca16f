import { variable } from '../config/index.js';

/** The possible root keys, highest rank first. */
export const secretsVariables = {
  PROPR_CREDENTIAL_ENCRYPTION_KEY: variable.secret(
    'The root key that encrypts secrets at rest: a long random text. Without one, a key is generated in the data directory.',
  ),
  SYSTEM_TASK_SECRET: variable.secret('The root key when `PROPR_CREDENTIAL_ENCRYPTION_KEY` is not set.'),
  SESSION_SECRET: variable.secret(
    'The root key when neither `PROPR_CREDENTIAL_ENCRYPTION_KEY` nor `SYSTEM_TASK_SECRET` is set.',
  ),
};
