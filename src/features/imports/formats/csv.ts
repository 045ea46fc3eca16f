import Papa from 'papaparse';
import { invalid } from '../list.js';
import type { RawList } from '../types.js';
import { hasBody, hasTitle, readTable } from './fields.js';

const DELIMITERS = [',', ';', '\t', '|'];
/** A spreadsheet may have a heading and empty rows above its header. */
const HEADER_WITHIN_ROWS = 20;

/** The header, and the delimiter that it shows. One that names a body too wins over a heading that says "Summary". */
export function findHeader(text: string) {
  const candidates = DELIMITERS.flatMap((delimiter) =>
    Papa.parse<string[]>(text, { delimiter, newline: '\n', preview: HEADER_WITHIN_ROWS }).data.flatMap((names, row) =>
      hasTitle(names) ? { delimiter, names, row, complete: hasBody(names) } : [],
    ),
  );
  return candidates.sort(
    (one, other) =>
      Number(other.complete) - Number(one.complete) || one.row - other.row || other.names.length - one.names.length,
  )[0];
}

export function readCsv(text: string): RawList {
  const header = findHeader(text);
  if (!header) throw invalid('The CSV has no column named "title"; start it with the header row title,body.');
  const { delimiter, names, row } = header;
  const { data, errors } = Papa.parse<string[]>(text, { delimiter, newline: '\n' });
  if (errors[0]) {
    throw invalid(
      `Row ${(errors[0].row ?? 0) + 1} has a quotation mark that is not closed where its cell ends; close it, and double those inside the cell.`,
    );
  }
  const rows = data.map((cells, at) => ({ place: `Row ${at + 1}`, cells })).slice(row + 1);
  const width = names.findLastIndex((name) => name.trim()) + 1;
  const overfull = rows.find(({ cells }) => cells.slice(width).some((cell) => cell.trim()));
  if (overfull) {
    throw invalid(
      `${overfull.place} has more cells than the header names; put "quotes" around a text that holds ${JSON.stringify(delimiter)}, or name the column.`,
    );
  }
  return readTable(names, rows);
}
