export { parseEnvFile } from './env-file.js';
export { Environment } from './environment.js';
export { createLogger, type Logger, loggingVariables } from './logger.js';
export { refuseNearMisses } from './near-miss.js';
export { packagePath } from './package-root.js';
export { publicUrlOf, publicUrlVariables } from './public-url.js';
export { type ValuesOf, type Variable, type Variables, variable } from './variables.js';
