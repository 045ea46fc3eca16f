export { replayHandlers } from './handlers.js';
export { replayJobs } from './jobs.js';
export { Replays } from './replays.js';
export { readDiffs } from './view.js';
