import { fenced, paragraphs, visibleText, withoutInvisibles } from '../../platform/markdown/index.js';
import type { Remark } from './input.js';

const HUNK_LINES = 12;

/** For a prompt: each remark with its author, its file and lines, and the code that it was written under. */
export async function remarksText(remarks: Remark[]): Promise<string> {
  const texts = [];
  for (const { author, body, verbatim, place } of remarks) {
    const text = verbatim ? body : await visibleText(body);
    if (!text) continue;
    const hunk = place && withoutInvisibles(place.diffHunk).trimEnd().split('\n').slice(-HUNK_LINES).join('\n');
    texts.push(
      paragraphs(`### ${author} wrote${place ? ` on ${placeText(place)}` : ''}`, !!hunk && fenced(hunk), text),
    );
  }
  return paragraphs(...texts);
}

function placeText({ path, lines, side }: NonNullable<Remark['place']>): string {
  const file = withoutInvisibles(path).replaceAll('\n', ' ');
  if (!lines) return file;
  const range = lines.first === lines.last ? `line ${lines.last}` : `lines ${lines.first}-${lines.last}`;
  return `${file}, ${range}${side === 'old' ? " of the base's version" : ''}`;
}
