export { createCipher } from './cipher.js';
export { SHORTEST_SECRET } from './encodings.js';
export { redactKeys } from './linter.js';
export { isSecretVariable } from './ordinary.js';
export { createRedactor } from './redactor.js';
export { scanForSecrets } from './scan.js';
export type * from './types.js';
export { hiddenTexts, MAX_UNPACKED_BYTES } from './unpack.js';
export { secretsVariables } from './variables.js';
