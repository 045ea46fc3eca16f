import type { Note } from '../../contract/index.js';

const PATHS = /^paths?\s?[=:]\s?((?:[^\s,]+,\s?)*[^\s,]+)\s+/i;

/** A note as a comment or an agent writes it. It may start with `paths=GLOB,GLOB`. */
export function readNoteText(typed: string): Pick<Note, 'text' | 'paths'> {
  const [opening = '', globs = ''] = PATHS.exec(typed.trim()) ?? [];
  const paths = globs.split(',').flatMap((glob) => glob.trim().replace(/^`|`$/g, '') || []);
  return { text: typed.trim().slice(opening.length), paths };
}

/** For a prompt. Null when no note counts. */
export function notesText(notes: Note[]): string | null {
  const lines = notes
    .filter(({ state }) => state === 'active')
    .map(
      ({ text, paths }) =>
        `- ${paths.length > 0 ? `Only for ${paths.join(', ')}: ` : ''}${text.replaceAll('\n', '\n  ')}`,
    );
  return lines.length > 0
    ? `Follow these in your own work, and hold a change that you review to them.\n\n${lines.join('\n')}`
    : null;
}
