export * from './env-file.js';
export * from './environment.js';
export * from './logger.js';
export * from './near-miss.js';
export * from './package-root.js';
export * from './public-url.js';
export * from './variables.js';
