import fc from 'fast-check';
import MarkdownIt from 'markdown-it';
import { expect, test } from 'vitest';
import { withoutCommands } from '../../../src/contract/index.js';
import { readComment } from '../../../src/engine/intake/index.js';
import { code, defuse, inline, literal, plainLine, quote } from '../../../src/platform/markdown/index.js';

test.each([
  'Bump @acme/ui and use colour #336699',
  'See #12 and https://example.com/@ada, or mail a@b.example',
  'Use `Array<string>`, `@ada` and `fixes #1`',
  '- Step\n\n  ```ts\n  @Input() names: Array<string>; // fixes #1\n  ```',
  'Text\n\n    @media print { color: #333 }',
])('%j stays as it is written', (text) => {
  expect(defuse(text)).toBe(text);
  expect(quote(text, 1000).replace(/^> /gm, '')).toBe(text);
});

test.each([
  ['Bump @acme/ui and use colour #336699', 'Bump @acme/ui and use colour #336699'],
  ['Fixes #12, thanks @ada', 'Fixes the issue #12, thanks `@ada`'],
  ['Implements issues #1 and #2', 'Implements the issues #1 and #2'],
  ['closes: acme/shop#3', 'closes: the issue acme/shop#3'],
  ['Fix #336699 contrast', 'Fix (#336699) contrast'],
  ['Prefix #1 with `@media`', 'Prefix #1 with `@media`'],
])('the title %j becomes %j', (typed, title) => {
  expect(plainLine(typed, 100)).toBe(title);
});

test('whatever the text and wherever it is cut, its prose pings nobody, closes nothing and holds no HTML', () => {
  const pieces = [
    '@ada',
    '@acme/ui',
    'fixes ',
    '#1',
    '<b>',
    '&#64;',
    '![a](b)',
    '`',
    '``',
    '```',
    '\n',
    '\n\n',
    '    ',
    ' ',
    '> ',
    '- ',
    '\\',
    '|',
    '[',
    '](',
    ')',
    'http://a.example/',
  ];
  const text = fc.array(fc.constantFrom(...pieces), { maxLength: 14 }).map((parts) => parts.join(''));
  const parser = new MarkdownIt({ html: true });
  fc.assert(
    fc.property(text, fc.integer({ min: 5, max: 80 }), (typed, limit) => {
      const line = `A ${inline(typed, limit)} ${code('@ada')}, ${literal(typed, limit)} ${code(typed, limit)} ${code('@ada')}`;
      for (const markdown of [defuse(typed), quote(typed, limit), line]) {
        const tokens = parser.parse(markdown, {}).flatMap((token) => token.children ?? token);
        expect(tokens.filter(({ type }) => /html|image/.test(type))).toEqual([]);
        for (const { content } of tokens.filter(({ type }) => type === 'text')) {
          expect(content).not.toMatch(/(?<![a-z\d/])@(ada|acme)(?![\w-]*\/\w)|fixes +#1/);
        }
      }
      expect(quote(typed, limit).length).toBeLessThanOrEqual(limit);
    }),
    { numRuns: 3000 },
  );
});

test.each([
  ['@acme/ui is outdated, bump it', 'request'],
  ['@types/node: please pin it', 'request'],
  ['@acme/design please review', 'nothing'],
  ['Bump these too: react, @acme/ui', 'request'],
  ['@Override is missing here', 'request'],
  ['@ada is this right?', 'nothing'],
  ['cc @acme/design', 'nothing'],
  ['@pullwright', 'request'],
  ['Thanks @pullwright!', 'nothing'],
])('the comment %j is read as %s', async (body, kind) => {
  expect((await readComment(body, ['pullwright'])).kind).toBe(kind);
});

test.each([
  ['It failed; `pullwright task retry` goes on.', 'It failed; `/retry` goes on.'],
  [
    'It holds a secret; run `pullwright task retry 12` to take it out, or add --allow-finding NUMBER.',
    'It holds a secret; use `/retry` to take it out.',
  ],
  ['There is no agent; add one with `pullwright agent add`. Then ask again.', 'There is no agent. Then ask again.'],
])('%j needs no terminal', (message, shown) => {
  expect(withoutCommands(message, '`/retry`')).toBe(shown);
});
