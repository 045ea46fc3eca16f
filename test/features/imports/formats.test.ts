import fc from 'fast-check';
import Papa from 'papaparse';
import { expect, test } from 'vitest';
import { harmless } from '../../../src/features/imports/harmless.js';
import { fingerprint } from '../../../src/features/imports/list.js';
import { cleanText, guessFormat, readList } from '../../../src/features/imports/read.js';

const read = (text, format = guessFormat(cleanText(text))) => readList(cleanText(text), format);
const TASKS = [
  { title: 'Fix the café, soon', body: 'First line\nsays "hi"' },
  { title: 'Add export', body: '' },
];

test.for([
  'title,body\n"Fix the café, soon","First line\nsays ""hi"""\nAdd export,\n',
  '\ufeffTitle;Body\r\nFix the café, soon;"First line\r\nsays ""hi"""\r\n;\r\n\r\nAdd export\r\n',
  'sep=;\nSummary;;\n;;\n BODY ;TITLE;\n"First line\nsays ""hi""";Fix the café, soon;\n;Add export;\n',
  'Key\tSummary\tDescription\nA-1\tFix the café, soon\t"First line\nsays ""hi"""\nA-2\tAdd export\t\n',
  JSON.stringify(TASKS),
  `\`\`\`json\n${JSON.stringify(TASKS)}\n\`\`\`\n`,
  '##\u00a0Fix the café, soon  \nFirst line  \nsays "hi"\n\u001b[1m## Add export\u001b[0m',
  '\ufeff{"Tasks": [{"Title": "Fix the cafe\u0301, soon", "description": "First line\\r\\nsays \\"hi\\""}, "Add export"]}',
  '- Fix the café, soon\n  First line\n  says "hi"\n- Add export\n- [ ]\n',
  'To do:\r\n\r\n1) [ ] Fix the café, soon\r\n\tFirst line\r\n\tsays "hi"\r\n2) [X] Done already\r\n3) Add export',
  '---\ntitle: Plan\n---\n# Plan\n## Shop\n* Fix the café, soon\n\n  First line\n  says "hi"\n## Admin\n• Add export\n',
  '# Plan\n\n## Fix the café, soon\n\nFirst line\nsays "hi"\n\n---\n\n## Add export\n',
  '| Title | Body |\n|---|---|\n| Fix the café, soon | First line<br>says "hi" |\n| Add export | |\n',
])('reads %j', (text) => {
  expect(read(text).items).toEqual(TASKS);
});

test('a section keeps its lists, subheadings and code', () => {
  const body = 'Why.\n\n- [ ] step\n\n### Detail\n\n```sh\n## not a task\n```';
  expect(read(`## One\n${body}\n## Two\n- only a list`).items).toEqual([
    { title: 'One', body },
    { title: 'Two', body: '- only a list' },
  ]);
});

const titles = (list) => list.items.map(({ title }) => title);

test.for([
  ['## Add login\n- Must support SSO\n## Add logout\n- Clears the cookie', 'sections', ['Add login', 'Add logout']],
  ['## Bugs\n- Crash\n## Features\n- Export\n\nThat is all for now.', 'items', ['Crash', 'Export']],
])('%j has two readings, and the likelier is first', ([text, reading, expected]) => {
  const list = read(text);
  expect([titles(list), list.layout]).toEqual([expected, { reading, readings: ['items', 'sections'] }]);
  const other = readList(text, 'markdown', { reading: reading === 'items' ? 'sections' : 'items' });
  expect(titles(other)).toHaveLength(2);
  expect(titles(other)).not.toEqual(expected);
});

test.for([
  '#\tTask\tNotes\n1\tCrash\tSoon\n2\tExport\t',
  '#,Title\n1,Crash\n2,Export',
  'Name,Issue,Notes\nAda,Crash,Soon\nBo,Export,',
  'Issue,Name\n#1,Crash\nAB-2,Export',
  'Clave de incidencia;Resumen;Descripción\nA-1;Crash;x\nA-2;Export;y',
  'title, body\nCrash, "at start, and later"\n "Export", ""',
  '**To do:**\n- Crash\n- Export',
  '**To do**\n\n1. Crash\n2. Export',
  'Some things.\n- Crash\n- Export',
  '- [x] Done\n  - [ ] Crash\n    with details\n  - [x] Also done\n- [ ] Export',
])('finds the titles in %j', (text) => {
  expect(titles(read(text))).toEqual(['Crash', 'Export']);
});

test.for([
  'Feature\tType\nCrash\tStory\nExport\tTask',
  '# Plan\n\n| # | Feature | Owner |\n|-|-|-|\n| 1 | Crash | Ada |\n| 2 | Export | Bo |',
  'Name,Feature,Notes\nAda,Crash,\n,Export,',
])('asks for the column of %j', (text) => {
  const format = guessFormat(text);
  expect(readList(text, format).items).toEqual([]);
  expect(titles(readList(text, format, { titleColumn: 'Feature' }))).toEqual(['Crash', 'Export']);
});

test('columns that no name tells apart are asked for', () => {
  const text = 'Nr\tMitä\tMiksi\n1\tCrash\tBad\n2\tExport\tGood';
  expect(read(text)).toMatchObject({ items: [], layout: { columns: ['Nr', 'Mitä', 'Miksi'] } });
  expect(readList(text, 'csv', { titleColumn: 'mitä', bodyColumn: 'Miksi' }).items[1]).toEqual({
    title: 'Export',
    body: 'Good',
  });
  expect(() => readList(text, 'csv', { titleColumn: 'What' })).toThrow('Nr, Mitä, Miksi');
});

test.for([
  'Title,Status\na,Done\nb,In Progress\nc, canceled',
  '[{"title":"a","state":"CLOSED"},{"title":"b"},{"title":"c","status":"Won\'t do"}]',
])('finished rows are marked in %j', (text) =>
  expect(read(text).items.map(({ finished }) => finished)).toEqual([true, undefined, true]),
);

test('what is left out is said', () => {
  expect(read('title,body,owner\na,b,me\nA, b,you\n').notes).toEqual([
    'Only titles and bodies are imported, not owner.',
    'Row 3 repeats row 2, and is left out.',
  ]);
  expect(read('- [x] a\n- b\n\nAnd do c.').notes).toEqual([
    '1 ticked item is left out.',
    'Text outside the tasks is left out, first at line 4.',
  ]);
  expect(read('## a\nWhy.\n## b\n# Later\n- c').notes).toEqual([
    'Text outside the tasks is left out, first at line 5.',
  ]);
});

test.for([
  ['csv', 'a\nc', 'no column named "title"'],
  ['csv', 'title,body\nFix a, b,and c', 'Row 2 has more cells'],
  ['csv', 'title,body\nok,fine\n"open,b\nc,d', 'Row 3 has a quotation mark'],
  ['csv', 'title,body\n,only a body', 'Row 2 has no title'],
  ['csv', 'title,Title\na,b', '"title" twice'],
  ['csv', 'title,body\n', 'no tasks'],
  ['csv', 'title\ncaf\ufffd', 'not UTF-8'],
  ['csv', `title\n${'x'.repeat(256)}`, 'Row 2 has a title of over 255'],
  ['csv', `title\n${'x\n'.repeat(201)}`, '201 tasks, and one import takes 200'],
  ['csv', 'x'.repeat(2 ** 20 + 1), 'larger than 1 MB'],
  ['json', '[\n{"title": "a",}\n]', 'not valid at line 2'],
  ['json', '[{"title": "a", "body": ["b"]}]', 'Item 1 has a body that is not text'],
  ['json', '[{"title": "a\\u0000"}]', 'NUL'],
  ['json', '{"open": [], "closed": []}', 'several lists'],
  ['json', `${'['.repeat(100_000)}${']'.repeat(100_000)}`, 'neither an object nor a title'],
  ['markdown', '- a\n'.repeat(200_000), 'over 20000 lines'],
  ['markdown', 'Only prose.', 'choose the format "text"'],
  ['markdown', ' \n', 'empty'],
])('refusal %#', ([format, text, message]) => {
  expect(() => read(text, format)).toThrow(message);
});

test('prose is left to an agent', () => {
  const prose = ['Login is slow, and export breaks.', '[urgent] fix it', 'Summary\nWe met today.\n- a point'];
  expect(prose.map(guessFormat)).toEqual(['text', 'text', 'text']);
});

test('any list is the same issues as CSV with any delimiter and as JSON', () => {
  const text = fc.string({ unit: fc.constantFrom(...'ab é,;"\t\n|'), maxLength: 12 });
  const item = fc.record({ title: text.map((rest) => `T${rest}`), body: text });
  fc.assert(
    fc.property(fc.array(item, { minLength: 1 }), fc.constantFrom(',', ';', '\t'), (items, delimiter) => {
      const fromCsv = read(Papa.unparse(items, { delimiter })).items;
      expect(fromCsv).toEqual(read(JSON.stringify(items)).items);
      expect(fromCsv.map(fingerprint)).toEqual([...new Set(items.map(fingerprint))]);
    }),
  );
});

test("an agent's draft pings nobody and hides nothing, and its code is untouched", async () => {
  const code = '```java\n@Override List<String> all();\n```';
  const { items } = await harmless({
    items: [{ title: 'Ask @all', body: `@all <!-- x -->\n${code}\n@you` }],
    notes: [],
  });
  expect(items).toEqual([{ title: 'Ask `@all`', body: `@\u200ball <\u200b!-- x -->\n${code}\n@\u200byou` }]);
});
