export { createApi } from './app.js';
export { apiVariables } from './host-check.js';
export { listen } from './listen.js';
