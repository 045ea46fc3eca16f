export { breakInProse, defuse, plainText } from './defuse.js';
export { fenced } from './fenced.js';
export { code, cut, cutLines, fencedEnd, inline, literal, paragraphs, plainLine, quote } from './markdown.js';
export { replaceSection, section } from './sections.js';
export { visibleText, withoutInvisibles } from './visible-text.js';
