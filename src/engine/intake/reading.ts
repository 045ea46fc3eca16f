import type { User } from '../../adapters/trackers/index.js';
import { visibleText } from '../../platform/markdown/index.js';

export const commandNames = [
  'review',
  'fix',
  'ultrafix',
  'merge',
  'switch',
  'use',
  'stop',
  'retry',
  'remember',
  'accept',
  'forget',
  'help',
] as const;
export type CommandName = (typeof commandNames)[number];

/** What a comment is, to us. */
export type Reading =
  /** `words` follow the name on its line, and `rest` is the other lines: those `before` and those `after` it. */
  | {
      kind: 'command';
      name: CommandName;
      words: string;
      rest: string;
      before: string;
      after: string;
      mentionsUs: boolean;
    }
  | { kind: 'unknown_command'; name: string }
  | { kind: 'request'; mentionsUs: boolean }
  | { kind: 'nothing' };

const COMMAND_LINE = /^\s*(?:@(\S{1,80}?)[,:]?\s+)?\/([a-z][\w-]{0,30})(?:\s+(.*))?$/is;
const MENTION = /(?<![\w/])@([a-z\d][\w./-]{0,80})/gi;
const GREETING = String.raw`(?:hey|hi|hello|cc|ping|fyi|ptal|thanks|thank you)\W{1,4}`;
/** "@Override is missing" speaks of a name, and not to a person. */
const SPOKEN_OF = String.raw`\s+(?:is|isn['’]t|are|was|were|has|needs?|should|must|does|doesn['’]t|seems|looks|fails|breaks|v?\d)\b(?! (?:this|that|it|we|you|I|there|these|the)\b)`;
/** A name with a slash is a package, unless it is greeted or asked as a team would be. */
const TEAM_ASKED = String.raw`[\w.-]+\/[\w.-]+[,:]?\s+(?:ptal|(?:please|can you|could you) (?:review|look|take a look)|what do you|thoughts)\b`;
const OPENS_WITH_MENTION = new RegExp(
  String.raw`^\W{0,4}(?:${GREETING}@[a-z\d]|@${TEAM_ASKED}|@[a-z\d][\w.-]*(?![\w./-])(?!${SPOKEN_OF}))`,
  'i',
);
const ENDS_WITH_MENTION = /(?:,\s?@[\w.-]{1,80}|\?\s?@[\w./-]{1,80})\s?[?!.]?$/;

const courtesies = new Set(
  `lgtm sgtm looks look sounds good great fine nice perfect awesome excellent cool neat lovely to me now this that it is
  thanks thank thx ty tysm you u a lot so very much many cheers all for the fix work job well done ok okay approved
  approve ship merging merged works 1 and`.split(/\s+/),
);
/** Without one of these, words such as "fix this" are a request. */
const PRAISE =
  /\b(?:[ls]gtm|good|great|fine|nice|perfect|awesome|excellent|cool|neat|lovely|thanks?|thx|ty(?:sm)?|cheers|done|ok(?:ay)?|approved?|ship|merg(?:ing|ed)|works|1)\b/;

const ASSENT = /\b(?:[ls]gtm|good|fine|ok(?:ay)?|approved?|works|done|1)\b|👍|👌|✅|:thumbsup:/iu;
const KIND_SIGN =
  /[👍👌👏🙏🙌🎉🚀✅✔❤💯✨🙂😊😀😄🥳💪🤝🚢]|:(\+1|thumbsup|ok_hand|clap|pray|raised_hands|tada|rocket|white_check_mark|heart|100|sparkles|smile|shipit|ship):/gu;
const OTHER_SIGN = /\p{Extended_Pictographic}|:[\w+-]{1,40}:|(?<!\w)-1\b/u;

const OBJECTION =
  /\b(?:(?:do not|don['’]?t|never|not ready (?:to|for)|not to be) (?:auto-? ?)?merg|hold (?:off|the merge)\b)/i;

/** The names that mean us, in lower case. */
export const ownNames = (self: User) => [bareLogin(self.login), 'pullwright'];

/** As it is written in a mention. */
export const bareLogin = (login: string) => login.toLowerCase().replace(/\[bot\]$|[./]+$/, '');

export const mentionsIn = (text: string) => Array.from(text.matchAll(MENTION), ([, login = '']) => bareLogin(login));

/** What a comment means for a merge, whoever it is addressed to. */
export async function readIntent(body: string): Promise<'courtesy' | 'objection' | 'other'> {
  const text = await visibleLines(body);
  const { prose, showsSomething } = await parse(text);
  if (OBJECTION.test(prose)) return 'objection';
  // A thumb down or a pasted stack trace asks for nothing, but is no praise.
  const mayWarn = OTHER_SIGN.test(prose.replace(KIND_SIGN, '')) || /^(```|~~~| {4}\S)/m.test(text);
  return !showsSomething && !mayWarn && isCourtesy(prose) ? 'courtesy' : 'other';
}

/** With `isAsked`, the agent waits for an answer, which may be as short as "ok" or "1". */
export async function readComment(body: string, names: string[], isAsked = false): Promise<Reading> {
  const lines = (await visibleLines(body)).split('\n');
  const { ownLines, prose, showsSomething } = await parse(lines.join('\n'));
  const isUs = (login: string) => names.includes(bareLogin(login));
  const mentionsUs = mentionsIn(prose).some(isUs);

  for (const index of ownLines) {
    const [, addressee, typed, words = ''] = COMMAND_LINE.exec(lines[index]?.trimEnd() ?? '') ?? [];
    if (!typed || (addressee && !isUs(addressee))) continue;
    const name = commandNames.find((known) => known === typed.toLowerCase());
    const textOf = (some: string[]) => some.join('\n').trim();
    // A blank line under the command stays, since it ends the command's paragraph.
    const [before, after] = [
      textOf(lines.slice(0, index)),
      lines
        .slice(index + 1)
        .join('\n')
        .trimEnd(),
    ];
    if (name)
      return { kind: 'command', name, words, rest: textOf(lines.toSpliced(index, 1)), before, after, mentionsUs };
    // A sentence may start with a path, as in "/health returns 500 now".
    if (ownLines.length === 1 && words.split(/\s+/).length <= 2) {
      return { kind: 'unknown_command', name: typed.toLowerCase() };
    }
  }

  const forSomeoneElse = !mentionsUs && (OPENS_WITH_MENTION.test(prose) || ENDS_WITH_MENTION.test(prose.slice(-100)));
  // Our name alone calls us in.
  const isCall = mentionsUs && /^\W*$/.test(prose.replace(MENTION, '').replace(/\p{Extended_Pictographic}/gu, 'x'));
  const isAnswer = isAsked && ASSENT.test(prose);
  if (forSomeoneElse || (!showsSomething && !isCall && !isAnswer && isCourtesy(prose))) return { kind: 'nothing' };
  return { kind: 'request', mentionsUs };
}

/** Keeps the first line's indentation, which decides whether it is code. */
async function visibleLines(body: string): Promise<string> {
  const indentation =
    /^\s*/
      .exec(body)?.[0]
      .split(/[\r\n]/)
      .at(-1) ?? '';
  return indentation + (await visibleText(body));
}

/** What the author says in their own voice: outside quotations and code. */
async function parse(text: string) {
  const { default: MarkdownIt } = await import('markdown-it');
  const ownLines: number[] = [];
  const words: string[] = [];
  let quotes = 0;
  let showsSomething = false;
  for (const { type, level, map, info, children, content } of new MarkdownIt({ html: true }).parse(text, {})) {
    if (type === 'blockquote_open') quotes++;
    if (type === 'blockquote_close') quotes--;
    if (quotes > 0) continue;
    if (type === 'paragraph_open' && level === 0 && map) {
      for (let line = map[0]; line < map[1]; line++) ownLines.push(line);
    }
    showsSomething ||= (type === 'fence' && info.trim() === 'suggestion') || /<img\b/i.test(content);
    for (const child of children ?? []) {
      if (child.type === 'text') words.push(child.content);
      else if (child.type === 'code_inline') words.push(COMMAND_LINE.test(child.content) ? '()' : '(code)');
      else if (child.type.endsWith('break')) words.push(' ');
      showsSomething ||= child.type === 'image';
    }
    words.push(' ');
  }
  return { ownLines, prose: words.join('').trim(), showsSomething };
}

function isCourtesy(prose: string): boolean {
  const plain = prose
    .toLowerCase()
    .replace(MENTION, ' ')
    .replace(/:[\w+-]{1,40}:/g, ' ');
  const words = plain.match(/[\p{L}\p{N}]+/gu) ?? [];
  if (words.length === 0) return !plain.includes('?');
  const asks = plain.includes('?') || /(?<!\bthe )\bfix\b/.test(plain);
  return !asks && PRAISE.test(plain) && words.every((word) => courtesies.has(word));
}
