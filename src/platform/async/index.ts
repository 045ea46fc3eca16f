export { type Backoff, backoffMs, DEFAULT_BACKOFF, retryAfterMs } from './backoff.js';
export { type Periodic, periodically } from './periodic.js';
