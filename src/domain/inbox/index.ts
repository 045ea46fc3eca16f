export { createInbox, toInboxItem } from './inbox.js';
export type { Inbox, Notice } from './types.js';
export { InboxWebhook } from './webhook.js';
