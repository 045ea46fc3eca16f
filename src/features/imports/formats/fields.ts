import { InvalidField, type ListChoices } from '../../../contract/index.js';
import { cut } from '../../../platform/markdown/index.js';
import { invalid } from '../list.js';
import type { RawList } from '../types.js';

/** Ours first, then what trackers and spreadsheets call them. */
const TITLE_NAMES =
  `title, summary, subject, task, task name, issue, name, resumen, título, titulo, resumo, titre, résumé, titel,
  zusammenfassung, titolo, riepilogo`.split(/,\s+/);
const BODY_NAMES = 'body, description, details, notes, descripción, descrição, beschreibung, descrizione'.split(', ');
const STATUS_NAMES = ['status', 'state', 'estado', 'état', 'statut', 'stato'];
const FINISHED =
  /^(done|closed|completed?|resolved|finished|shipped|cancell?ed|duplicate|rejected|won['’]?t (do|fix)|hecho|finalizad[ao]|cerrad[ao]|cancelad[ao]|resuelt[ao]|concluíd[ao]|erledigt|fertig|geschlossen|terminée?|fermée?|annulée?)$/i;
/** Such as 12, #12 or SHOP-12. */
const KEY = /^\s*(#|[A-Z]+-)?\d+\s*$/;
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

export function isFinished(names: string[], values: unknown[]): boolean {
  return names.some((name, at) => STATUS_NAMES.includes(plain(name)) && FINISHED.test(String(values[at]).trim()));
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
export function readTable(header: string[], all: Row[], { titleColumn, bodyColumn }: ListChoices): RawList {
  const isHeader = (cells: string[]) => header.every((name, at) => name === cells[at]);
  const rows = all.filter(({ cells }) => cells.some((cell) => cell.trim()) && !isHeader(cells));
  const names = header.map((name) => name.trim());
  const columns = [...new Set(names.filter(Boolean))];
  const position = (field: string, name: string) => {
    const at = name ? names.findIndex((each) => plain(each) === plain(name)) : -1;
    if (name && at < 0) throw new InvalidField(field, `names no column; choose one of ${cut(columns.join(', '), 500)}`);
    return at;
  };
  // "Issue" may head the titles, or their numbers.
  const holdsKeys = (at: number) =>
    plain(names[at] ?? '') === 'issue' && rows.every(({ cells }) => KEY.test(cells[at] ?? ''));
  const candidates = names.map((name, at) => (holdsKeys(at) ? '' : name));
  const usual = titleColumn && bodyColumn !== undefined ? null : locateFields(candidates, 'The header');
  const guessed = usual?.title ?? -1;
  // A column with gaps is hardly the one, unless it says so.
  const hasGaps =
    columns.length > 2 && plain(names[guessed] ?? '') !== 'title' && rows.some(({ cells }) => !cells[guessed]?.trim());
  const title = titleColumn ? position('titleColumn', titleColumn) : hasGaps ? -1 : guessed;
  const body = bodyColumn === undefined ? (usual?.body ?? -1) : position('bodyColumn', bodyColumn);
  const layout = { columns, titleColumn: names[title], bodyColumn: names[body] ?? '' };
  if (title < 0)
    return {
      items: [],
      notes: [
        'Choose the column that holds the titles. The first row is taken for the names of the columns; if it is a task, add a row above it.',
      ],
      layout,
    };
  return {
    items: rows.map(({ place, cells }) => ({
      place,
      title: cells[title] ?? '',
      body: cells[body] ?? '',
      finished: isFinished(names, cells),
    })),
    notes: ignoredFieldsNote(header.filter((_, at) => at !== title && at !== body)),
    layout,
  };
}
