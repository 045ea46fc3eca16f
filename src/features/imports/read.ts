import { stripVTControlCharacters } from 'node:util';
import { IMPORT_LIMITS, type ImportFormat, type ListChoices, PullwrightError } from '../../contract/index.js';
import { findHeader, readCsv } from './formats/csv.js';
import { readJson } from './formats/json.js';
import { readMarkdown } from './formats/markdown.js';
import { checkedList, invalid } from './list.js';
import type { List } from './types.js';

const readers = { csv: readCsv, json: readJson, markdown: readMarkdown };

/** A list that was copied from a chat, with the fence around it. */
const FENCED = /^```\w*\n(.*)\n```$/s;
const JSON_START = /^\s*(\[\s*["{\]]|\{\s*")/;
/** A list item, a heading or a table, at once or after one line that announces it. */
const MARKDOWN_START = /^(?:.*(?::[*_]*|[*_]{2}) *\n+)? {0,3}(?:[-*+•]\s|\d+[.)]\s|#{1,6}\s|\||---\n)/;

const SAMPLE_LINES = 50;

/** Without the differences between editors and systems. */
export function cleanText(text: string): string {
  if (Buffer.byteLength(text) > IMPORT_LIMITS.bytes) {
    throw new PullwrightError('too_large', `The list is larger than ${IMPORT_LIMITS.bytes / 2 ** 20} MB; split it.`);
  }
  // What decoding leaves of UTF-16, and of a code page's accented letters.
  if (/[\0\ufffd]/.test(text)) throw invalid('The list is not UTF-8 text; save it as UTF-8 ("CSV UTF-8" in Excel).');
  if (text.trim() === '') throw invalid('The list is empty; give at least one task.');
  const plain = stripVTControlCharacters(text.replace(/^\ufeff+/, '').replaceAll('\u00a0', ' '))
    .replace(/\r\n?/g, '\n')
    .normalize();
  const inner = FENCED.exec(plain.trim())?.[1];
  return inner === undefined || inner.includes('\n```') ? plain : inner;
}

/** For pasted text, which has no file name to tell. */
export function guessFormat(text: string): ImportFormat {
  if (JSON_START.test(text)) return 'json';
  const lines = text
    .trim()
    .split('\n', SAMPLE_LINES)
    .filter((line) => line.trim());
  const isListed = (line: string) => /^\s*(?:[-*+•]|\d+[.)])\s/.test(line);
  // Cells that were copied from a spreadsheet, whose first column may be "#".
  const isCells =
    lines.length > 1 && lines.slice(0, 2).every((line) => line.trimStart().includes('\t') && !isListed(line));
  if (isCells || /^# *[,;]/.test(text.trimStart())) return 'csv';
  if (MARKDOWN_START.test(text.trimStart())) return 'markdown';
  const header = findHeader(text);
  if (header?.complete || (header?.row === 0 && header.names.length > 1)) return 'csv';
  return lines.filter(isListed).length * 2 > lines.length ? 'markdown' : 'text';
}

export function readList(text: string, format: keyof typeof readers, choices: ListChoices = {}): List {
  return checkedList(readers[format](text, choices));
}
