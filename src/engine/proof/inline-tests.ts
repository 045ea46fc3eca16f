// Rust and Vitest keep tests in the file that they test, and so do Rust's and Python's examples in documentation.

interface Block {
  /** Of the module or function that it is, or that it documents. */
  name: string;
  start: number;
  text: string;
}

const RUST_ITEM =
  /^(?<attributes>(?:#\[[^\n\]]{1,200}\]\s{1,40}){1,6})(?:pub(?:\(\w{1,9}\))? )?(?:async )?(?:mod|fn) (?<name>\w{1,200})/gm;
const TEST_ATTRIBUTE = /#\[(cfg\((all\()?|(\w{1,20}::)?)test\b/;
/** Braces and semicolons, and the comments and literals in which they mean nothing. */
const RUST_TOKEN =
  /\/\/.*|\/\*.*?(?:\*\/|$)|\bb?r(#*)"[\s\S]*?(?:"\1|$(?![\s\S]))|"(?:\\[\s\S]|[^"\\])*"?|'(?:\\.|[^'\\])'|[{};]/gm;

function rustTests(source: string): Block[] {
  const blocks: Block[] = [];
  let end = 0;
  for (const { index: start, 0: head, groups } of source.matchAll(RUST_ITEM)) {
    if (start < end || !TEST_ATTRIBUTE.test(groups?.attributes ?? '')) continue;
    end = endOfRustItem(source, start + head.length);
    blocks.push({ name: groups?.name ?? '', start, text: source.slice(start, end) });
  }
  return blocks;
}

function endOfRustItem(source: string, from: number): number {
  let depth = 0;
  for (const { index, 0: token } of source.slice(from).matchAll(RUST_TOKEN)) {
    if (token === '{') depth++;
    if (token === '}') depth--;
    if (depth === 0 && (token === '}' || token === ';')) return from + index + 1;
  }
  return source.length;
}

function vitestTests(source: string): Block[] {
  const start = source.search(/^if \(import\.meta\.vitest\) \{/m);
  if (start < 0) return [];
  const end = source.indexOf('\n}', start);
  return [{ name: 'vitest', start, text: source.slice(start, end < 0 ? undefined : end + 2) }];
}

function testsIn(path: string, source: string): Block[] {
  return path.endsWith('.rs') ? rustTests(source) : /\.[cm]?[jt]sx?$/.test(path) ? vitestTests(source) : [];
}

/** From the first fence of each documentation comment to its last. */
function rustExamples(source: string): Block[] {
  return [...source.matchAll(/(?:^[ \t]{0,40}\/\/[/!].*\r?\n)+/gm)].flatMap(({ index, 0: comment }) => {
    const [first, last] = [comment.indexOf('```'), comment.lastIndexOf('```')];
    if (first === last) return [];
    const following = source.slice(index + comment.length, index + comment.length + 1000);
    const item = /\b(?:fn|struct|enum|trait|mod|type|macro_rules!) (\w+)/.exec(following)?.[1];
    const name = comment.trimStart().startsWith('//!') ? '' : (item ?? '');
    return { name, start: index + first, text: comment.slice(first, last) };
  });
}

/** From the first prompt of each docstring to its end. */
function pythonExamples(source: string): Block[] {
  let name = '';
  const pattern = /^[ \t]{0,40}(?:(?:async )?(?:def|class) (\w+)|>>> [\s\S]*?(?="""|'''|$(?![\s\S])))/gm;
  return [...source.matchAll(pattern)].flatMap(({ index: start, 0: text, 1: item }) => {
    name = item ?? name;
    return item ? [] : { name, start, text };
  });
}

function examplesIn(path: string, source: string): Block[] {
  return path.endsWith('.rs') ? rustExamples(source) : path.endsWith('.py') ? pythonExamples(source) : [];
}

/** Replaces each of the blocks for which `textFor` gives a text. */
function replaceBlocks(source: string, blocks: Block[], textFor: (block: Block) => string | undefined): string {
  let [result, end] = ['', 0];
  for (const block of blocks) {
    result += source.slice(end, block.start) + (textFor(block) ?? block.text);
    end = block.start + block.text.length;
  }
  return result + source.slice(end);
}

export const inlineTests = (path: string, source: string) =>
  testsIn(path, source)
    .map(({ text }) => text)
    .join('\n\n');

export const withoutInlineTests = (path: string, source: string) =>
  replaceBlocks(source, testsIn(path, source), () => '');

/** `source`, with the inline tests of `other`. Its blocks that `other` lacks stay. */
export function withInlineTestsOf(path: string, other: string, source: string): string {
  const wanted = testsIn(path, other);
  const replaced = replaceBlocks(source, testsIn(path, source), ({ name }) => take(wanted, name));
  return replaced + wanted.map(({ text }) => `\n${text}\n`).join('');
}

/** `source`, with each example that it has changed as `other` has it. */
export function withExamplesOf(path: string, other: string, source: string): string {
  const [theirs, ours] = [examplesIn(path, other), examplesIn(path, source)];
  const bare = ({ text }: Block) => text.replace(/\s+/g, ' ');
  const [old, kept] = [new Set(theirs.map(bare)), new Set(ours.map(bare))];
  const lost = theirs.filter((block) => !kept.has(bare(block)));
  return replaceBlocks(source, ours, (block) => (old.has(bare(block)) ? undefined : take(lost, block.name)));
}

function take(blocks: Block[], name: string): string | undefined {
  const index = blocks.findIndex((block) => block.name === name);
  return index < 0 ? undefined : blocks.splice(index, 1)[0]?.text;
}

/** The paragraphs of test code, without what changes when it moves to another module. */
export function paragraphsOf(tests: string): string[] {
  return tests
    .split(/\n\s*\n/)
    .map((paragraph) =>
      paragraph
        .replace(/^[ \t]*(?:#\[cfg\(.*|(?:pub )?mod \w+ ?[{;]|use .*;|if \(import\.meta\.vitest\) \{)/gm, '')
        .replace(/[\s{}]+/g, ''),
    )
    .filter(Boolean);
}
