import Papa from 'papaparse';
import type { ListChoices } from '../../../contract/index.js';
import { invalid } from '../list.js';
import type { RawList } from '../types.js';
import { hasBody, hasTitle, readTable } from './fields.js';

const DELIMITERS = [',', ';', '\t', '|'];
/** A spreadsheet may have a heading and empty rows above its header. */
const HEADER_WITHIN_ROWS = 20;

/** The header, and the delimiter that it shows. One that names a body too wins over a heading that says "Summary". */
export function findHeader(text: string) {
  const rows = firstRows(text);
  const filled = (names: string[]) => names.filter((name) => name.trim()).length;
  // Under a row as wide as its own, a cell that says "Task" is data.
  const startsTable = ({ delimiter, names, row }: (typeof rows)[number]) =>
    rows.every(
      (above) => above.delimiter !== delimiter || above.row >= row || filled(above.names) < Math.max(2, filled(names)),
    );
  return rows
    .filter((header) => hasTitle(header.names) && (hasBody(header.names) || startsTable(header)))
    .map((header) => ({ ...header, complete: hasBody(header.names) }))
    .sort(
      (one, other) =>
        Number(other.complete) - Number(one.complete) || one.row - other.row || other.names.length - one.names.length,
    )[0];
}

function firstRows(text: string) {
  return DELIMITERS.flatMap((delimiter) =>
    parse(text, delimiter, HEADER_WITHIN_ROWS).data.map((names, row) => ({ delimiter, names, row })),
  );
}

/** People type a space after the delimiter, which would make the quotation mark behind it part of the text. */
function parse(text: string, delimiter: string, preview = 0) {
  const quotedCell = new RegExp(`(^|[${delimiter}]) *("[^"]*(?:""[^"]*)*")`, 'gm');
  return Papa.parse<string[]>(text.replace(quotedCell, '$1$2'), { delimiter, newline: '\n', preview });
}

/** Where no name tells: the first row of the width that most rows have. */
function likelyHeader(text: string) {
  const rows = firstRows(text).filter(({ names }) => names.filter((name) => name.trim()).length > 1);
  const alike = (row: (typeof rows)[number]) =>
    rows.filter(({ delimiter, names }) => delimiter === row.delimiter && names.length === row.names.length).length;
  return rows.toSorted((one, other) => alike(other) - alike(one))[0];
}

export function readCsv(text: string, choices: ListChoices): RawList {
  const header = findHeader(text) ?? likelyHeader(text);
  if (!header) throw invalid('The CSV has no column named "title"; start it with the header row title,body.');
  const { delimiter, names, row } = header;
  const { data, errors } = parse(text, delimiter);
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
  return readTable(names, rows, choices);
}
