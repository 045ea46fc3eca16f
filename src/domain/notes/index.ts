export { Notes } from './notes.js';
export { notesText, readNoteText } from './text.js';
