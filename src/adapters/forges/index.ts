export { createForges } from './forges.js';
export { githubAddresses } from './github/addresses.js';
export { forgeVariables } from './registry.js';
export type {
  Check,
  Comment,
  ForgeRepository,
  Forges,
  Issue,
  LabelEvent,
  LineComment,
  PullRequest,
  PullRequests,
  RepositoryAddress,
  Review,
  ReviewDraft,
  Tracker,
  User,
} from './types.js';
export { verifyWebhookSignature } from './webhooks.js';
