export { INBOX_WEBHOOK_TOPIC, INDEX_TOPIC, inboxWebhookTopic, indexTopic } from './domain-topics.js';
export { keyWithin, splitKey } from './keys.js';
export { Scheduler } from './scheduler.js';
export type { JobRun, NextRun, Topic } from './types.js';
