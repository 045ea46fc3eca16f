export { fenced } from './fenced.js';
export { code, cut, defuse, fencedEnd, inline, literal, paragraphs, plainLine, plainText, quote } from './markdown.js';
export { replaceSection, section } from './sections.js';
export { visibleText, withoutInvisibles } from './visible-text.js';
