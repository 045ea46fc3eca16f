export * from './address.js';
export * from './client.js';
export * from './proxies.js';
export * from './trust.js';
export * from './variables.js';
