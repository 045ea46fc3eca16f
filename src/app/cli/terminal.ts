import { stripVTControlCharacters, styleText } from 'node:util';

export type Style = 'red' | 'green' | 'yellow' | 'cyan' | 'dim' | 'bold';

/** Whoever read our output has stopped, as `head` does. */
export class OutputClosed extends Error {}

/** Control characters, and those that reorder the text around them. */
const UNPRINTABLE = /(?![\n\t])[\p{Cc}\p{Bidi_Control}]/gu;

export function printable(text: string): string {
  return stripVTControlCharacters(text).replace(UNPRINTABLE, '');
}

/** The same value as `JSON.stringify` gives, which leaves DEL and the C1 controls unescaped. */
export function printableJson(value: unknown, indent?: number): string {
  const escaped = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return JSON.stringify(value, null, indent).replace(UNPRINTABLE, escaped);
}

export function oneLine(text: string, length = 100): string {
  const line = printable(text.slice(0, length * 10))
    .replace(/\s+/g, ' ')
    .trim();
  return line.length > length ? `${line.slice(0, length - 1)}…` : line;
}

function render(stream: NodeJS.WriteStream, text: string, style?: Style): string {
  return `${style ? styleText(style, printable(text), { stream }) : printable(text)}\n`;
}

/** Data, on standard output. Resolves when the reader has taken it. */
export function print(text: string, style?: Style): Promise<void> {
  return new Promise((resolve, reject) => {
    process.stdout.write(render(process.stdout, text, style), (error?: NodeJS.ErrnoException | null) => {
      if (error) reject(error.code === 'EPIPE' ? new OutputClosed() : error);
      else resolve();
    });
  });
}

/** Progress and errors, on standard error. */
export function say(text: string, style?: Style): void {
  process.stderr.write(render(process.stderr, text, style));
}

export interface JsonOption {
  json?: boolean;
}

/** Prints the data as JSON if that was asked for, else as the text for people. */
export function show<Data>(options: JsonOption, data: Data, asText: (data: Data) => string): Promise<void> {
  return print(options.json ? printableJson(data, 2) : asText(data));
}

type Cell = string | number | null;

/** Aligned columns. The last one is never cut. */
export function table(rows: Cell[][]): string {
  const cells = rows.map((row) =>
    row.map((cell, column) => oneLine(String(cell ?? '-'), column === row.length - 1 ? 10_000 : 200)),
  );
  const widths = (cells[0] ?? []).map((_, column) =>
    cells.reduce((widest, row) => Math.max(widest, row[column]?.length ?? 0), 0),
  );
  const line = (row: string[]) =>
    row.map((cell, column) => (column < row.length - 1 ? cell.padEnd(widths[column] ?? 0) : cell)).join('  ');
  return cells.map(line).join('\n');
}
