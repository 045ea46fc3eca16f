export { createForges, type ForgeRegistry } from './forges.js';
export { githubAddresses } from './github/addresses.js';
export { forgeVariables } from './registry.js';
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
