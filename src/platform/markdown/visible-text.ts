/** Joiners and the emoji selector shape Persian, Indic and emoji text, so one stays after a character of those. */
const INVISIBLE =
  /(?<=[^\p{ASCII}\p{DI}]\ufe0f?)(\u200c|\u200d)|(?<=\p{Extended_Pictographic})(\ufe0f)|\p{DI}|[^\P{Cc}\t\n]/gu;

export function withoutInvisibles(text: string): string {
  return text.replace(/\r\n?/g, '\n').replace(INVISIBLE, '$1$2');
}

/** What a person saw of Markdown on the forge: HTML comments go unless they stand in code, and so do invisibles. */
export async function visibleText(markdown: string): Promise<string> {
  const [start = '', ...comments] = markdown.split('<!--');
  if (comments.length === 0) return withoutInvisibles(start).trim();

  const { inCode, inHtmlBlock } = await locateComments(start, comments);
  const lastClosed = comments.findLastIndex((comment) => comment.includes('-->'));
  let text = start;
  let hidden = false;
  comments.forEach((comment, index) => {
    // In a paragraph, an opening that is never closed is shown as it is.
    hidden ||= !inCode.has(index) && (index <= lastClosed || inHtmlBlock.has(index));
    const end = comment.indexOf('-->');
    if (!hidden) text += `<!--${comment}`;
    else if (end >= 0) {
      text += comment.slice(end + '-->'.length);
      hidden = false;
    }
  });
  return withoutInvisibles(text).trim();
}

/** The parser gives no positions, so each comment is numbered before parsing, and found again by its number. */
async function locateComments(start: string, comments: string[]) {
  const { default: MarkdownIt } = await import('markdown-it');
  const numbered = start + comments.map((comment, index) => `<!--${index}:${comment}`).join('');
  const tokens = new MarkdownIt({ html: true }).parse(numbered, {}).flatMap((token) => token.children ?? token);
  const numbersIn = (...types: string[]) =>
    new Set(
      tokens
        .filter((token) => types.includes(token.type))
        .flatMap((token) => [...token.content.matchAll(/<!--(\d+):/g)].map((match) => Number(match[1]))),
    );
  return { inCode: numbersIn('fence', 'code_block', 'code_inline'), inHtmlBlock: numbersIn('html_block') };
}
