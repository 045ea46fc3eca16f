/** A zero-width space: it stops the forge from acting on the text, and looks the same in prose and in code. */
const BREAK = '\u200b';

const MENTION = /(?<![a-z\d])@(?=\S)/gi;
const ISSUE_REFERENCE = /(?:[#!]|\bGH-)(?=[*_~\\]{0,6}\d)/gi;
const CLOSING_BY_URL = /(?:clos|fix|resolv|reopen)(?=[a-z]{0,3}[^a-z\d]{1,40}(?:\w{0,40}\]\()?https?:)/gi;
/** Tags and comments could hide text or forge a marker, entities could spell a mention, and images call out. */
const MARKUP = /<(?=[a-z!/?])|&(?=#|[a-z]{2,32};)|!(?=\[)/gi;

/** Someone else's text, such that it pings nobody, closes nothing and holds no HTML. */
export function defuse(text: string): string {
  return [MENTION, ISSUE_REFERENCE, CLOSING_BY_URL, MARKUP].reduce(
    (result, pattern) => result.replace(pattern, `$&${BREAK}`),
    text.replace(/\r\n?/g, '\n').replaceAll('\0', ''),
  );
}

/** At most `limit` UTF-16 units, never ending in half a character. */
export function cut(text: string, limit: number): string {
  if (text.length <= limit) return text;
  return limit < 1 ? '' : `${text.slice(0, limit - 1).replace(/[\ud800-\udbff]$/, '')}…`;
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

/** Text for the middle of one of our own lines. */
export function inline(text: string, limit = 1000): string {
  return defuse(cut(oneLine(text), limit)).replace(/^[`~]/, '\\$&');
}

/** A sentence that holds names which others chose. Its code spans are kept; no other Markdown in it takes effect. */
export function literal(text: string, limit = 1000): string {
  const parts = cut(oneLine(text), limit).split(/`([^`]+)`(?!`)/);
  const escaped = (prose: string) =>
    defuse(prose)
      .replace(/[\\`*_~[\]|$]/g, '\\$&')
      .replace(/:(?=\/\/)|\bwww(?=\.)/gi, `$&${BREAK}`);
  return parts.map((part, index) => (index % 2 === 1 ? code(part, limit) : escaped(part))).join('');
}

export function code(text: string, limit = 200): string {
  const content = defuse(cut(oneLine(text), limit));
  const ticks = '`'.repeat(longestBacktickRun(content) + 1);
  return ticks.length === 1 && content ? `\`${content}\`` : `${ticks} ${content} ${ticks}`;
}

/** Markdown set apart as a quotation, of at most `limit` characters. A fence left open in it ends with it. */
export function quote(text: string, limit: number): string {
  const lines = defuse(cut(text.trim(), limit)).split('\n');
  return cut(lines.map((line) => `> ${line}`).join('\n'), limit);
}

/** The end of a program's output, in a fence that the output cannot close. */
export function fencedEnd(output: string, limit: number): string {
  const content = lastPart(defuse(lastPart(output.trimEnd(), limit)), limit);
  const fence = '`'.repeat(Math.max(3, longestBacktickRun(content) + 1));
  return `${fence}text\n${content}\n${fence}`;
}

export function paragraphs(...parts: (string | null | false)[]): string {
  return parts.filter(Boolean).join('\n\n');
}

/** For titles and commit messages, which stay in the history: made harmless with no invisible character. */
export function plainText(text: string): string {
  return text
    .replace(/(?<![a-z\d])@+/gi, '')
    .replace(/ ?(?:\bissue )?(?:[#!]+|\bGH-)(?=\d)/gi, ' issue ')
    .replace(/((?:clos|fix|resolv|reopen)[a-z]{0,3}[^a-z\d]{1,40})(?=https?:)/gi, '$1what is at ')
    .replace(/\[((?:skip|no) (?:ci|actions)|(?:ci|actions) skip)\]/gi, '($1)');
}

export function plainLine(text: string, limit: number): string {
  return cut(oneLine(plainText(oneLine(text))), limit);
}
