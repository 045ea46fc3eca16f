import { createHash } from 'node:crypto';
import { IMPORT_LIMITS, PullwrightError } from '../../contract/index.js';
import type { Draft, List, RawList } from './types.js';

export const invalid = (message: string) => new PullwrightError('invalid_input', message);

export const digest = (...parts: string[]) =>
  createHash('sha256').update(JSON.stringify(parts)).digest('hex').slice(0, 32);

const oneLine = (text: string) => text.replace(/\s+/g, ' ').trim();

/** The same for an item that is saved again in another format, letter case or spacing. */
export function fingerprint({ title, body }: Draft): string {
  return digest(...[title, body].map((text) => oneLine(text).normalize().toLowerCase()));
}

/** Refuses the whole list if any item cannot become an issue as it is: nothing is cut. */
export function checkedList({ items, notes, layout }: RawList): List {
  // Its preview asks for the column.
  if (layout?.columns && !layout.titleColumn) return { items: [], notes, layout };
  if (items.length === 0) throw invalid(['The list has no tasks; add at least one.', ...notes].join(' '));
  if (items.length > IMPORT_LIMITS.items) {
    const problem = `The list has ${items.length} tasks, and one import takes ${IMPORT_LIMITS.items}`;
    throw new PullwrightError('too_large', `${problem}; split it.`);
  }
  const firstPlaces = new Map<string, string>();
  const list: List = { items: [], notes: [...notes], ...(layout && { layout }) };
  for (const item of items) {
    const draft = checkedDraft(item);
    const first = firstPlaces.get(fingerprint(draft));
    if (first) list.notes.push(`${item.place} repeats ${first.toLowerCase()}, and is left out.`);
    else list.items.push(draft);
    firstPlaces.set(fingerprint(draft), first ?? item.place);
  }
  return list;
}

function checkedDraft({ place, ...item }: RawList['items'][number]): Draft {
  const { titleLength, bodyLength } = IMPORT_LIMITS;
  const title = oneLine(item.title);
  const body = item.body
    .split(/\r\n?|\n/)
    .map((line) => line.trimEnd())
    .join('\n')
    .trim();
  if (title === '') throw invalid(`${place} has no title; give it one, or remove it.`);
  if (title.length > titleLength) {
    throw invalid(`${place} has a title of over ${titleLength} characters; move the details to its body.`);
  }
  if (body.length > bodyLength) throw invalid(`${place} has a body of over ${bodyLength} characters; shorten it.`);
  if (`${title}${body}`.includes('\0')) throw invalid(`${place} has a NUL character; remove it.`);
  return { title, body, ...(item.finished && { finished: true }) };
}
