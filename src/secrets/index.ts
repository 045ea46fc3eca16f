export { createCipher } from './cipher.js';
export { createRedactor } from './redactor.js';
export { scanForSecrets } from './scan.js';
export type * from './types.js';
export { secretsVariables } from './variables.js';
