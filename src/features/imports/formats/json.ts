import { messageOf } from '../../../contract/index.js';
import { invalid } from '../list.js';
import type { RawList } from '../types.js';
import { hasTitle, ignoredFieldsNote, isFinished, locateFields } from './fields.js';

const SHAPE = 'write it as [{"title": "…", "body": "…"}]';

const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

export function readJson(text: string): RawList {
  const ignored = new Set<string>();
  const items = entriesOf(parse(text)).map((entry, at) => {
    const place = `Item ${at + 1}`;
    if (typeof entry === 'string') return { place, title: entry, body: '' };
    if (!isObject(entry)) throw invalid(`${place} is neither an object nor a title; ${SHAPE}.`);
    const names = Object.keys(entry);
    const values = Object.values(entry);
    const { title, body } = locateFields(names, place);
    for (const name of names.filter((_, position) => position !== title && position !== body)) ignored.add(name);
    return {
      place,
      title: textOf(values[title], place, 'title'),
      body: textOf(values[body], place, 'body'),
      finished: isFinished(names, values),
    };
  });
  return { items, notes: ignoredFieldsNote(ignored) };
}

function parse(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    // The parser's own message quotes the text, which may hold a secret.
    const position = /at position (\d+)/.exec(messageOf(error))?.[1];
    const where = position ? ` at line ${text.slice(0, Number(position)).split('\n').length}` : '';
    throw invalid(`The JSON is not valid${where}; ${SHAPE}, with no comments and no comma after the last item.`);
  }
}

/** A list, an object around one list (`{"tasks": […]}`), or a single task. */
function entriesOf(value: unknown): unknown[] {
  if (Array.isArray(value)) return value;
  if (!isObject(value)) throw invalid(`The JSON is not a list; ${SHAPE}.`);
  const lists = Object.entries(value).filter((field): field is [string, unknown[]] => Array.isArray(field[1]));
  const named = lists.filter(([name]) => /^(tasks|issues|items)$/i.test(name));
  if (named.length === 0 && hasTitle(Object.keys(value))) return [value];
  const [only, another] = named.length > 0 ? named : lists;
  if (only && !another) return only[1];
  throw invalid(`The JSON holds ${only ? 'several lists' : 'no list'}; ${SHAPE}.`);
}

function textOf(value: unknown, place: string, field: string): string {
  if (typeof value === 'string' || typeof value === 'number') return String(value);
  if (value === undefined || value === null) return '';
  throw invalid(`${place} has a ${field} that is not text; ${SHAPE}.`);
}
