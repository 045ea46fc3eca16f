export { serveAgentTools } from './agent-tools.js';
export { createApi } from './app.js';
export { listen } from './listen.js';
export { createSample, sampleTask } from './sample.js';
