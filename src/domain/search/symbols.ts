const MAX_SYMBOLS = 200;
const MAX_LINE = 300;

const DECLARATIONS = [
  // Most languages put a keyword before the name; Go may put a receiver between them.
  /^\s*(?:(?:export|default|declare|pub(?:\(\w+\))?|public|private|protected|internal|static|abstract|final|sealed|open|data|async|unsafe|suspend|override) )*(?:function\*?|class|interface|enum|struct|trait|type|def|defp|defmodule|fn|fun|func|module|namespace|object|record|protocol) (?:\([^)]*\) )?(?:self\.)?([\p{L}_][\p{L}\p{N}_]*)/u,
  // Constants and variables, only at the top level.
  /^(?:export |pub )?(?:const|let|var|val|#define) ([\p{L}_][\p{L}\p{N}_]*)/u,
  // Functions and methods of C, Java and JavaScript: a name and its parameters, on a line that opens a block.
  /^\s*(?:[\w<>[\],*&:]+ ){0,6}\*?(?!(?:if|for|while|switch|catch|return|function|constructor)\b)([\p{L}_][\p{L}\p{N}_]*)\([^;='"]*\)[^;=]*\{\s*$/u,
];

/** The names that a file declares, by the look of its lines: no parser, so it knows a little of every language. */
export function declaredNames(text: string): string[] {
  const names = new Set<string>();
  for (const line of text.split('\n')) {
    if (line.length > MAX_LINE) continue;
    const name = DECLARATIONS.reduce<string | undefined>(
      (found, pattern) => found ?? pattern.exec(line)?.[1],
      undefined,
    );
    if (name && names.add(name).size === MAX_SYMBOLS) break;
  }
  return [...names];
}
