/** A test as its source declares it. */
export interface Declaration {
  title: string;
  /** Its lines, without what a formatter would change. */
  body: string[];
}

const MAX_BODY_LINES = 500;

const PATTERNS = [
  /\b(?:it|test|specify|scenario)(?:\.\w{1,20}){0,3}[ (]\s{0,40}(['"`])(?<title>(?:\\.|[^\n\\]){1,200}?)\1/g,
  /\b(?:def|func|fn|void|fun|function) (?<title>(?:[tT]est|Example|Fuzz)\w{0,200})/g,
  /(?:@(?:Parameterized)?Test|#\[(?:\w{1,20}::)?test\]|\[(?:Fact|Test|Theory)\])\s{1,40}(?:[#@][^\n]{1,200}\s{1,40}){0,4}(?:\w{1,20} ){1,4}(?<title>\w{1,200})\(/g,
  /\b(?:add_test\(\s{0,40}(?:NAME\s{1,40})?|TEST(?:_F)?\(\w{1,200}, ?)(?<title>[\w-]{1,200})/g,
];

/** The tests in a file of any common language. It reads by pattern, so it misses those whose names are computed. */
export function declarationsIn(source: string): Declaration[] {
  const found = new Map<number, string>();
  for (const pattern of PATTERNS) {
    for (const match of source.matchAll(pattern)) {
      const title = match.groups?.title ?? '';
      found.set(match.index + match[0].lastIndexOf(title) + title.length, title);
    }
  }
  const ordered = [...found].sort(([one], [other]) => one - other);
  return ordered.map(([end, title], index) => {
    const [nextEnd = source.length, nextTitle = ''] = ordered[index + 1] ?? [];
    const lineStart = source.lastIndexOf('\n', end) + 1;
    const indent = indentOf(source.slice(lineStart, Math.min(end, lineStart + 200)));
    return {
      title: title.replace(/\\(['"`\\])/g, '$1'),
      body: bodyOf(source.slice(end, nextEnd - nextTitle.length), indent),
    };
  });
}

export const indentOf = (line: string) => line.length - line.trimStart().length;

function bodyOf(text: string, indent: number): string[] {
  const [head = '', ...rest] = text.split('\n', MAX_BODY_LINES);
  const end = rest.findIndex((line) => /\w/.test(line) && indentOf(line) <= indent);
  return [head, ...(end < 0 ? rest : rest.slice(0, end))]
    .map((line) => line.replace(/[\s;,'"`(){}]/g, ''))
    .filter((line) => /\w/.test(line));
}

/** The declared title in the name that a runner reports, which adds suites before it and parameters after it. */
export function titleIn(name: string, titles: { has(title: string): boolean }): string | null {
  const withoutParameters = name.split(/[[(/]/, 1)[0]?.trimEnd() ?? '';
  for (const text of [name, withoutParameters]) {
    const starts = [0, ...[...text.matchAll(/[ :.#>]/g)].map(({ index }) => index + 1)];
    const start = starts.find((index) => titles.has(text.slice(index)));
    if (start !== undefined) return text.slice(start);
  }
  return null;
}
