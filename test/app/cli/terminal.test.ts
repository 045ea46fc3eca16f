import fc from 'fast-check';
import { expect, test } from 'vitest';
import { printable, printableJson, table } from '../../../src/app/cli/terminal.js';

const pieces = fc.constantFrom(
  '\x1b',
  '[2J',
  ']0;',
  '\x07',
  '\r',
  '\b',
  '\x7f',
  '\x9b',
  '\u202e',
  '\n',
  '\t',
  'é',
  '"',
);
const unruly = fc.string({ unit: fc.oneof(pieces, fc.string({ unit: 'binary', maxLength: 2 })) });
const controls = (text: string) => text.match(/[^\P{Cc}\n\t]|\u202e/gu);

test('no control character reaches the terminal', () => {
  fc.assert(fc.property(unruly, (text) => void expect(controls(printable(text))).toBeNull()));
});

test('colours go whole, and ordinary text stays', () => {
  expect(printable('\x1b[31mrot\x1b[0m\tgrün 👩‍💻\r\n')).toBe('rot\tgrün 👩‍💻\n');
});

test('JSON is safe to print, and loses nothing', () => {
  fc.assert(
    fc.property(unruly, (text) => {
      const json = printableJson({ text }, 2);
      expect(controls(json)).toBeNull();
      expect(JSON.parse(printable(json))).toEqual({ text });
    }),
  );
});

test('a cell cannot add a row', () => {
  expect(
    table([
      ['ID', 'TITLE'],
      ['1234', 'one\ntwo'],
      [null, 5],
    ]),
  ).toBe('ID    TITLE\n1234  one two\n-     5');
});
