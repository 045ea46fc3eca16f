export { sourceOf } from './attachments.js';
export { commentEntries } from './posts.js';
export { readSurroundings } from './surroundings.js';
