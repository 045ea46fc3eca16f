export { createInbox, toInboxItem } from './inbox.js';
export type * from './types.js';
export { InboxWebhook } from './webhook.js';
