export { addressVariable, tokenVariable } from './adapter.js';
export { createForges, type ForgeRegistry } from './forges.js';
export { githubAddresses } from './github/addresses.js';
export { forgeVariables } from './registry.js';
export { linksIn } from './rest/links.js';
export { marked, markerOf } from './rest/markers.js';
export { remember } from './rest/remember.js';
export type {
  Check,
  ForgeRepository,
  Forges,
  LineComment,
  PullRequest,
  PullRequests,
  RepositoryAddress,
  Review,
  ReviewDraft,
  WebhookHint,
} from './types.js';
