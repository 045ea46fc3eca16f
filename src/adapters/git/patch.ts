import type { AddedLine } from '../../platform/secrets/index.js';

const ESCAPES: Record<string, string> = { a: '\x07', b: '\b', t: '\t', n: '\n', v: '\v', f: '\f', r: '\r' };

/** Reads a patch that has no context lines. */
export async function* parseAddedLines(patch: AsyncIterable<Buffer>): AsyncGenerator<AddedLine> {
  let path = '';
  /** Null in a file's header, the only place where `+++` is not content. */
  let line: number | null = null;
  for await (const text of linesOf(patch)) {
    if (text.startsWith('diff --git ')) line = null;
    else if (text.startsWith('@@ ')) line = Number(/\+(\d+)/.exec(text)?.[1]);
    else if (line === null && text.startsWith('+++ ')) path = pathOf(text.slice(4));
    else if (line !== null && text.startsWith('+')) yield { path, line: line++, text: text.slice(1) };
  }
}

/** Unlike `readline`, this ends no line at a carriage return, which would hide what follows it. */
async function* linesOf(chunks: AsyncIterable<Buffer>): AsyncGenerator<string> {
  const decoder = new TextDecoder();
  let partial = '';
  for await (const chunk of chunks) {
    const lines = decoder.decode(chunk, { stream: true }).split('\n');
    lines[0] = partial + lines[0];
    partial = lines.pop() ?? '';
    yield* lines;
  }
}

function pathOf(label: string): string {
  const name = label.replace(/\t$/, '');
  if (!name.startsWith('"')) return name.slice('b/'.length);
  return name
    .slice('"b/'.length, -1)
    .replace(/\\([0-7]{3}|.)/g, (_, code: string) =>
      code.length === 3 ? String.fromCharCode(Number.parseInt(code, 8)) : (ESCAPES[code] ?? code),
    );
}
