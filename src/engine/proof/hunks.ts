import { diffArrays } from 'diff';
import { indentOf } from './declarations.js';

/** The cost of a diff grows with the square of this. */
const MAX_EDITED_LINES = 2000;

export interface Hunk {
  removed: string[];
  added: string[];
  /** The less indented lines that it stands under, such as a Makefile's target or an XML element. */
  parents: string[];
}

/** `after`, with the lines of each edit replaced by those that `choose` gives. Too large an edit is undone whole. */
export function rewriteHunks(before: string, after: string, choose: (hunk: Hunk) => string[]): string {
  const parts = diffArrays(before.split('\n'), after.split('\n'), { maxEditLength: MAX_EDITED_LINES });
  if (!parts) return before;
  const output: string[][] = [];
  const open: string[] = [];
  let edit = { removed: [] as string[], added: [] as string[] };

  function flush(): void {
    const first = [...edit.removed, ...edit.added].find((line) => line.trim()) ?? '';
    if (edit.removed.length + edit.added.length === 0) return;
    output.push(choose({ ...edit, parents: open.filter((line) => indentOf(line) < indentOf(first)) }));
    edit = { removed: [], added: [] };
  }
  for (const { value, added, removed } of parts) {
    if (added) edit.added = value;
    else if (removed) edit.removed = value;
    else {
      flush();
      output.push(value);
      for (const line of value.filter((text) => text.trim())) {
        while (open.length > 0 && indentOf(open.at(-1) ?? '') >= indentOf(line)) open.pop();
        open.push(line);
      }
    }
  }
  flush();
  return output.flat().join('\n');
}
