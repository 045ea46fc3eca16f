import { createRequire } from 'node:module';
import type MarkdownIt from 'markdown-it';

/** A zero-width space: it stops the forge from acting on the text, and cannot be seen. */
export const BREAK = '\u200b';

/** `@scope/name` is a package. It could only be a team of the repository's owner, which the forge's adapter knows. */
const MENTION = /(?<![a-z\d])(?<!\bhttps?:\/\/[\w./-]{1,200}\/)@(?=[\w-])(?![a-z\d-]{1,100}\/[a-z\d])/gi;
const REFERENCE = String.raw`(?:[\w.-]{1,100}\/[\w.-]{1,100})?\\?(?:[#!]|GH-)[*_~\\]{0,6}\d|(?:[^\]\n]{0,200}\]\()?https?:`;
/** A reference alone closes nothing: it takes one of these words before it. GitLab also reads "fixes issue #1". */
const CLOSING = new RegExp(
  `(?:clos|fix|resolv|reopen|implement)(?=[a-z]{0,3}[^a-z\\d]{1,40}(?:issues?[^a-z\\d]{1,40})?(?:${REFERENCE}))`,
  'gi',
);
/** Tags and comments could hide text, entities could spell a mention, and images call out. */
const MARKUP = /<(?=[a-z!/?])|&(?=#|[a-z]{2,32};)|!(?=\[)/gi;
/** Forges differ on whether such an address takes the backtick, and so on what is code after it. */
const ADDRESS_WITH_BACKTICK = /(?::(?=\/\/)|\bwww(?=\.))(?=[^\s`]{0,2000}`)/gi;
const OWN_MARK = /<(?=!-- \/?pullwright)/g;
const ACTING = [MENTION, CLOSING, MARKUP, ADDRESS_WITH_BACKTICK];

/** After the first letter of a word, since a break beside one may count as a space. */
const breakOf = (match: RegExpExecArray) => match.index + 1;
const normalized = (text: string) => text.replace(/\r\n?/g, '\n').replaceAll('\0', '');

function insertAt(text: string, offsets: number[], insertion: (index: number) => string): string {
  const starts = [0, ...offsets];
  return starts
    .map((start, index) => (index > 0 ? insertion(index - 1) : '') + text.slice(start, offsets[index]))
    .join('');
}

function offsetsOf(text: string, patterns: RegExp[]): number[] {
  const offsets = patterns.flatMap((pattern) => Array.from(text.matchAll(pattern), breakOf));
  return [...new Set(offsets)].sort((one, other) => one - other);
}

/** The parser gives no positions, so each offset gets a numbered mark, and is found again by its number. */
function outsideCode(text: string, offsets: number[]): number[] {
  if (offsets.length === 0 || !/`|~~~| {4}|\t/.test(text)) return offsets;
  // Required here, because most processes never need it.
  const Parser: typeof MarkdownIt = createRequire(import.meta.url)('markdown-it');
  const numbered = insertAt(text.replaceAll('\ue000', 'x'), offsets, (index) => `\ue000${index}:`);
  // Under a footnote or a definition, which forges have and the parser has not, indented text is prose.
  const types = ['fence', 'code_inline', ...(/\[\^|^[\s>]{0,40}:\s/m.test(text) ? [] : ['code_block'])];
  const inCode = new Set(
    new Parser()
      .parse(numbered, {})
      .flatMap((token) => token.children ?? token)
      .filter(({ type }) => types.includes(type))
      .flatMap(({ content }) => Array.from(content.matchAll(/\ue000(\d+):/g), (match) => Number(match[1]))),
  );
  return offsets.filter((_, index) => !inCode.has(index));
}

/** Breaks each match of these global patterns after its first character, unless it stands in code. */
export function breakInProse(markdown: string, patterns: RegExp[]): string {
  return insertAt(markdown, outsideCode(markdown, offsetsOf(markdown, patterns)), () => BREAK);
}

/** For text that will stand in code, where a forge acts on nothing. Only our own hidden marks would be found there. */
export const defuseCode = (text: string) => normalized(text).replace(OWN_MARK, `$&${BREAK}`);

/** Someone else's Markdown, such that it pings nobody, closes nothing and holds no HTML. Its code stays as written. */
export const defuse = (markdown: string) => defuseCode(breakInProse(normalized(markdown), ACTING));

/** For text that will stand in prose, whatever it looks like. */
export function defuseAll(text: string): string {
  // A code span of ours may follow an address at its end.
  return insertAt(
    text,
    offsetsOf(text, [...ACTING, /(?::(?=\/\/)|\bwww(?=\.))(?=\S{0,2000}[^\w\s/.]$)/gi]),
    () => BREAK,
  );
}

const KEYWORD = String.raw`\b(?:clos(?:e[sd]?|ing)|fix(?:e[sd]|ing)?|resolv(?:e[sd]?|ing)|reopen(?:s|ed)?|implement(?:s|ed|ing)?)`;
const CLOSES_NUMBER = new RegExp(
  String.raw`(${KEYWORD}[\s:]{0,40})(issues? +)?((?:[\w.-]+/[\w.-]+)?(?:[#!]|GH-)\d\w*)`,
  'gi',
);
const CLOSES_ADDRESS = new RegExp(String.raw`(${KEYWORD}[\s:]{1,40})(?:issues? +)?(?=https?:)`, 'gi');
const BARE_MENTION = /(?<![a-z\d`])(?<!\bhttps?:\/\/[\w./-]{1,200}\/)@(?![a-z\d-]{1,100}\/[a-z\d])[\w-]+/gi;

/** For titles and commit messages, which stay in the history: made harmless with no invisible character. */
export function plainText(text: string): string {
  return text
    .replace(BARE_MENTION, '`$&`')
    .replace(CLOSES_NUMBER, (_, keyword: string, noun = 'issue ', reference: string) =>
      // Six digits are more often a colour than an issue.
      /^#\w{6}/.test(reference)
        ? `${keyword}(${reference})`
        : `${keyword.replace(/\S$/, '$& ')}the ${noun}${reference}`,
    )
    .replace(CLOSES_ADDRESS, '$1what is at ')
    .replace(/\[((?:skip|no) (?:ci|actions)|(?:ci|actions) skip)\]/gi, '($1)');
}
