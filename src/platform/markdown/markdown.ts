import { BREAK, defuse, defuseAll, defuseCode, plainText } from './defuse.js';

/** At most `limit` UTF-16 units, never ending in half a character. */
export function cut(text: string, limit: number): string {
  if (text.length <= limit) return text;
  return limit < 1 ? '' : `${text.slice(0, limit - 1).replace(/[\ud800-\udbff]$/, '')}…`;
}

/** For Markdown that is already harmless. A cut within a line could open a code span, and let its content act. */
export function cutLines(text: string, limit: number): string {
  return text.length <= limit ? text : `${text.slice(0, Math.max(0, text.lastIndexOf('\n', limit - 2)))}\n…`;
}

function lastPart(text: string, limit: number): string {
  if (text.length <= limit) return text;
  return `…${text.slice(text.length - limit + 1).replace(/^[\udc00-\udfff]/, '')}`;
}

function oneLine(text: string): string {
  return text.replace(/[\s\p{Cc}]+/gu, ' ').trim();
}

function longestBacktickRun(text: string): number {
  return (text.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 0);
}

/** Keeps the code spans of a line, and leaves no backtick that could pair with one of ours. */
function withSpans(text: string, limit: number, escaped: (prose: string) => string): string {
  const parts = cut(oneLine(text), limit).split(/(?<![`/])`([^`]+)`(?!`)/);
  return parts.map((part, index) => (index % 2 === 1 ? code(part, limit) : escaped(defuseAll(part)))).join('');
}

/** Text for the middle of one of our own lines. */
export function inline(text: string, limit = 1000): string {
  return withSpans(text, limit, (prose) => prose.replace(/[\\`]|^~|\](?=[(:])/g, '\\$&'));
}

/** A sentence that holds names which others chose. Its code spans are kept; no other Markdown in it takes effect. */
export function literal(text: string, limit = 1000): string {
  return withSpans(text, limit, (prose) =>
    prose.replace(/[\\`*_~[\]|$]/g, '\\$&').replace(/:(?=\/\/)|\bwww(?=\.)/gi, `$&${BREAK}`),
  );
}

export function code(text: string, limit = 200): string {
  const content = defuseCode(cut(oneLine(text), limit));
  const ticks = '`'.repeat(longestBacktickRun(content) + 1);
  return ticks.length === 1 && content ? `\`${content}\`` : `${ticks} ${content} ${ticks}`;
}

/** Markdown set apart as a quotation, of at most `limit` characters. A fence left open in it ends with it. */
export function quote(text: string, limit: number): string {
  // It is defused last, since both the cut and the marks of the quotation can change what is code.
  for (let room = limit; room > 0; ) {
    const lines = cut(text.trim(), room).split(/\r\n?|\n/);
    const quoted = defuse(lines.map((line) => `> ${line}`).join('\n'));
    if (quoted.length <= limit) return quoted;
    room = Math.floor((Math.min(room, text.length) * limit) / quoted.length) - 1;
  }
  return '';
}

/** The end of a program's output, in a fence that the output cannot close. */
export function fencedEnd(output: string, limit: number): string {
  const content = lastPart(defuseCode(lastPart(output.trimEnd(), limit)), limit);
  const fence = '`'.repeat(Math.max(3, longestBacktickRun(content) + 1));
  return `${fence}text\n${content}\n${fence}`;
}

export function paragraphs(...parts: (string | null | false)[]): string {
  return parts.filter(Boolean).join('\n\n');
}

export function plainLine(text: string, limit: number): string {
  // A cut can make a mention of a package's name, so what is left is looked at again.
  for (let room = limit; ; room--) {
    const line = plainText(cut(oneLine(text), room));
    if (line.length <= limit) return line;
  }
}
