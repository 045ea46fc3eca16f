import MarkdownIt from 'markdown-it';
import { InvalidField, type ListChoices, type ListReading } from '../../../contract/index.js';
import { invalid } from '../list.js';
import type { RawList } from '../types.js';
import { hasTitle, type Row, readTable } from './fields.js';

/** Parsing works on the event loop, and its cost goes by lines. */
const MAX_LINES = 20_000;
const FRONT_MATTER = /^---\n(?:[\w-]+:.*\n)(?:.*\n){0,50}?---\n/;
const CHECKBOX = /^\[([ xX]?)\](?:\s+|$)/;
const MARKER = /^\s*(?:[-*+]|\d+[.)])\s*/;

/** A block that stands at the left margin, or one item of such a list. */
interface Block {
  kind: 'heading' | 'item' | 'table' | 'other';
  /** Lines, from 0; the end is not part of it. */
  start: number;
  end: number;
  depth: number;
  text: string;
  rows: Row[];
}

/** A heading that starts so asks for something, and is no name of a group. */
const REQUEST =
  /^[\W\d]*(add|allow|build|change|create|delete|disable|document|drop|enable|export|fix|handle|implement|improve|import|let|make|migrate|move|refactor|remove|rename|replace|rewrite|show|speed|stop|support|update|upgrade|use|write) (?!.*\blater$)\S/i;

/** Tasks are the rows of tables with a title column, the sections, or the list items. The layout says which else would do. */
export function readMarkdown(given: string, choices: ListChoices): RawList {
  const text = given.replace(FRONT_MATTER, (matter) => matter.replace(/.+/g, '')).replace(/^( *)•/gm, '$1-');
  const lines = text.split('\n');
  if (lines.length > MAX_LINES) throw invalid(`The Markdown has over ${MAX_LINES} lines; split it.`);
  const blocks = readBlocks(text);
  const depth = sectionDepth(blocks);
  const items = blocks.filter(({ kind }) => kind === 'item');
  const allTables = blocks.filter(({ kind }) => kind === 'table');
  const titled = allTables.filter(({ rows }) => hasTitle(rows[0]?.cells ?? []));
  // Beside a list, a table without titles is more likely a part of some task.
  const tables = titled.length > 0 || (items.length > 0 && choices.reading !== 'tables') ? titled : allTables;
  const headingDepth = depth ?? blocks.findLast(({ kind }) => kind === 'heading')?.depth;
  const readers: Partial<Record<ListReading, () => RawList>> = {
    ...(tables.length > 0 && { tables: () => withRestNoted(readTables(tables, choices), blocks, tables) }),
    ...(items.length > 0 && { items: () => withRestNoted(readItems(lines, items), blocks, items) }),
    ...(headingDepth && { sections: () => readSections(lines, blocks, headingDepth) }),
  };
  const readings = [
    ...new Set([...Object.keys(readers), ...(allTables.length > 0 ? ['tables'] : [])]),
  ] as ListReading[];
  const reading =
    choices.reading ?? (depth !== null && !isGroupedList(blocks, depth, items, titled) ? 'sections' : readings[0]);
  const list = reading && readers[reading]?.();
  if (list) return { ...list, layout: { ...list.layout, reading, readings } };
  if (readings.length > 0) throw new InvalidField('reading', `does not fit this text; choose ${readings.join(' or ')}`);
  throw invalid('The Markdown has no list, headings or table of tasks; add one, or choose the format "text".');
}

function readBlocks(text: string): Block[] {
  const blocks: Block[] = [];
  for (const { type, level, map, tag, content } of new MarkdownIt({ html: true }).disable('inline').parse(text, {})) {
    const last = blocks.at(-1);
    const isItem = type === 'list_item_open' && level === 1;
    if (map && (isItem || (level === 0 && !/list_open|hr|html_block/.test(type)))) {
      const kind = isItem ? 'item' : type === 'heading_open' ? 'heading' : type === 'table_open' ? 'table' : 'other';
      blocks.push({ kind, start: map[0], end: map[1], depth: Number(tag.slice(1)), text: '', rows: [] });
    } else if (last?.kind === 'table' && type === 'tr_open') {
      last.rows.push({ place: `Line ${(map?.[0] ?? 0) + 1}`, cells: [] });
    } else if (last && type === 'inline') {
      last.rows.at(-1)?.cells.push(content.replace(/<br ?\/?>/gi, '\n'));
      last.text ||= content;
    }
  }
  return blocks;
}

/** The highest level of heading that occurs more than once. */
function sectionDepth(blocks: Block[]): number | null {
  const depths = blocks.flatMap(({ kind, depth }) => (kind === 'heading' ? depth : []));
  return [1, 2, 3, 4, 5, 6].find((depth) => depths.indexOf(depth) !== depths.lastIndexOf(depth)) ?? null;
}

/** Headings with only lists or tables under them, and perhaps a closing remark, sort those into groups, unless they ask for something. */
function isGroupedList(blocks: Block[], depth: number, items: Block[], tables: Block[]): boolean {
  const first = blocks.findIndex((block) => block.kind === 'heading' && block.depth === depth);
  const content = blocks.slice(first).filter(({ kind }) => kind !== 'heading');
  const listed = new Set([...items, ...tables]);
  const headings = blocks.filter((block) => block.kind === 'heading' && block.depth === depth);
  if (tables.length === 0 && headings.filter(({ text }) => REQUEST.test(text)).length * 2 > headings.length)
    return false;
  const body = content.slice(0, content.findLastIndex((block) => listed.has(block)) + 1);
  const hasRemarkOnly = body.length === content.length || (body.at(-1)?.start ?? 0) > (headings.at(-1)?.start ?? 0);
  return body.length > 0 && hasRemarkOnly && body.every((block) => listed.has(block));
}

function readSections(lines: string[], blocks: Block[], depth: number): RawList {
  const headings = blocks.filter((block) => block.kind === 'heading' && block.depth <= depth);
  const items = headings.flatMap((heading, at) => {
    const body = lines.slice(heading.end, headings[at + 1]?.start).join('\n');
    const place = `Line ${heading.start + 1}`;
    return heading.depth === depth ? { place, title: heading.text, body: body.replace(/\n\n---+\s*$/, '') } : [];
  });
  let inSection = false;
  const used = blocks.filter((block) => {
    if (block.kind === 'heading' && block.depth <= depth) inSection = block.depth === depth;
    return inSection;
  });
  return withRestNoted({ items, notes: [] }, blocks, used);
}

function readTables(tables: Block[], choices: ListChoices): RawList {
  const lists = tables.map(({ rows: [header, ...rows] }) => readTable(header?.cells ?? [], rows, choices));
  return {
    items: lists.flatMap(({ items }) => items),
    notes: [...new Set(lists.flatMap(({ notes }) => notes))],
    layout: lists[0]?.layout,
  };
}

/** An item's first line is its title, and what is indented under it its body. */
function readItems(lines: string[], blocks: Block[]): RawList {
  const all = blocks.flatMap(({ start, end }) => {
    const item = readItem(lines, start, end);
    return item.ticked ? [item, ...openItemsUnder(lines, start, end)] : [item];
  });
  const open = all.filter(({ ticked }) => !ticked);
  const done = all.length - open.length;
  return {
    items: open.filter(({ title, body }) => `${title}${body}`.trim()),
    notes: done > 0 ? [`${done} ticked ${done === 1 ? 'item is' : 'items are'} left out.`] : [],
  };
}

function readItem(lines: string[], start: number, end: number) {
  const [first = '', ...rest] = lines.slice(start, end);
  const text = first.replace(MARKER, '');
  const ticked = /x/i.test(CHECKBOX.exec(text)?.[1] ?? '');
  return { place: `Line ${start + 1}`, title: text.replace(CHECKBOX, ''), body: unindent(rest), ticked };
}

/** What is still unticked under a ticked item is a task of its own. */
function openItemsUnder(lines: string[], start: number, end: number) {
  const items = [];
  for (let at = start + 1; at < end; ) {
    const [first, line = ''] = [at, lines[at++]];
    if (!/^\s*(?:[-*+]|\d+[.)])\s+\[ ?\]\s/.test(line)) continue;
    const isUnder = (other = '') => !other.trim() || other.search(/\S/) > line.search(/\S/);
    while (at < end && isUnder(lines[at])) at++;
    items.push(readItem(lines, first, at));
  }
  return items;
}

function unindent(lines: string[]): string {
  const spaced = lines.map((line) => line.replace(/^\t+/, (tabs) => '    '.repeat(tabs.length)));
  const indent = spaced.reduce((least, line) => (line.trim() ? Math.min(least, line.search(/\S/)) : least), Infinity);
  return spaced.map((line) => line.slice(indent)).join('\n');
}

function withRestNoted(list: RawList, blocks: Block[], used: Block[]): RawList {
  const taken = new Set(used);
  const rest = blocks.find((block) => block.kind !== 'heading' && !taken.has(block));
  if (!rest) return list;
  return { ...list, notes: [...list.notes, `Text outside the tasks is left out, first at line ${rest.start + 1}.`] };
}
