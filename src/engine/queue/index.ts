export { AgentOffers, bestOffers, OFFER_INTERVAL_MS } from './agent-offers.js';
export { type Claimant, Claims } from './claims.js';
export { tableDispatcher } from './dispatcher.js';
export { encodeLane, type Lane, NEVER, NO_LEASE, type QueueEntry } from './entry.js';
export { openDispatcher, queueVariables } from './open.js';
export { Queue } from './queue.js';
