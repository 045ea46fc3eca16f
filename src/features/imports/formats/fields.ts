import { invalid } from '../list.js';
import type { RawList } from '../types.js';

/** Ours first, then what trackers and spreadsheets call them. */
const TITLE_NAMES = ['title', 'summary', 'subject', 'task', 'task name', 'name'];
const BODY_NAMES = ['body', 'description', 'details', 'notes'];
const MAX_NAMED_FIELDS = 10;

const plain = (name: string) =>
  name
    .replace(/[\s_*]+/g, ' ')
    .trim()
    .toLowerCase();

export const hasTitle = (names: string[]) => names.some((name) => TITLE_NAMES.includes(plain(name)));
export const hasBody = (names: string[]) => names.some((name) => BODY_NAMES.includes(plain(name)));

/** The positions of the title and the body among these names, or -1. */
export function locateFields(names: string[], place: string): { title: number; body: number } {
  const plainNames = names.map(plain);
  const locate = (choices: string[]) => {
    const name = choices.find((choice) => plainNames.includes(choice));
    if (name === undefined) return -1;
    if (plainNames.indexOf(name) === plainNames.lastIndexOf(name)) return plainNames.indexOf(name);
    throw invalid(`${place} has "${name}" twice; rename or remove one.`);
  };
  return { title: locate(TITLE_NAMES), body: locate(BODY_NAMES) };
}

export function ignoredFieldsNote(names: Iterable<string>): string[] {
  const ignored = [...new Set(names)].map((name) => name.trim().slice(0, 50)).filter(Boolean);
  const more = ignored.length > MAX_NAMED_FIELDS ? ' and more' : '';
  if (ignored.length === 0) return [];
  return [`Only titles and bodies are imported, not ${ignored.slice(0, MAX_NAMED_FIELDS).join(', ')}${more}.`];
}

export interface Row {
  place: string;
  cells: string[];
}

/** The rows under a header, without those that are empty or repeat it. */
export function readTable(header: string[], rows: Row[]): RawList {
  const { title, body } = locateFields(header, 'The header');
  const isHeader = (cells: string[]) => header.every((name, at) => name === cells[at]);
  return {
    items: rows
      .filter(({ cells }) => cells.some((cell) => cell.trim()) && !isHeader(cells))
      .map(({ place, cells }) => ({ place, title: cells[title] ?? '', body: cells[body] ?? '' })),
    notes: ignoredFieldsNote(header.filter((_, at) => at !== title && at !== body)),
  };
}
