export { createForges } from './forges.js';
export { githubAddresses } from './github/addresses.js';
export { forgeVariables } from './registry.js';
export type * from './types.js';
export { verifyWebhookSignature } from './webhooks.js';
