import type { Scalar } from 'yaml';

/** Programs that commonly start a command, and are seldom another program's argument. */
const PROGRAMS = new Set(
  `npm npx pnpm pnpx yarn bun bunx deno node corepack tsc eslint prettier biome jest vitest mocha playwright turbo nx
  python python3 pip pip3 pipenv poetry uv uvx hatch pdm pytest tox nox ruff mypy pyright black isort flake8 pylint
  pre-commit go gofmt golangci-lint cargo rustup make cmake ctest meson ninja bazel just task mvn gradle sbt java dotnet
  bundle rake rspec rubocop ruby php composer phpunit mix swift dart flutter gcc g++ clang terraform docker shellcheck
  git curl wget bash sh source cd export set echo printf exit true false cp mv rm mkdir touch chmod ln cat grep sed diff
  sleep [ [[`.split(/\s+/),
);
const SCRIPT =
  /^(\.\/)?((scripts?|bin|tools|\.bin|node_modules\/\.bin|vendor\/bin)\/[\w-]+|gradlew|mvnw|\S+\.(ba)?sh)$/;
const ASSIGNMENT = /^[A-Z_][A-Z\d_]*=/;
/** After these, a program's name goes on with the same command. */
const EXPECTS_PROGRAM = /^(--|-m|run|exec|npx|bunx|env|xargs|time|then|else|do|[({])$|[;&|]$/;
const MAX_SHOWN = 80;

/**
 * Says how YAML would hand the shell another command than the one that seems to be written, with the spelling for each
 * meaning. The answer completes "<key> …".
 */
export function misreadShellText(scalar: Scalar, text: string): string | null {
  const [start, end] = scalar.range ?? [0, 0];
  if (scalar.type === 'BLOCK_LITERAL' || scalar.type === 'BLOCK_FOLDED') return null;
  if (scalar.type !== 'PLAIN') return foldedCommands(text.slice(start + 1, end - 1), scalar.type === 'QUOTE_DOUBLE');
  const written = text.slice(start, end);
  return foldedCommands(written, false) ?? cutByComment(written, text.slice(end, end + 500));
}

function foldedCommands(written: string, backslashJoins: boolean): string | null {
  const lines = written.split('\n').map((line) => line.trim());
  const [program] = words(lines[0] ?? '');
  let quote = '';
  for (const [index, line] of lines.entries()) {
    const previous = lines[index - 1];
    quote = openQuoteAfter(previous ?? '', quote);
    // YAML keeps the line break where there is an empty line.
    if (!previous || !line || quote) continue;
    if (previous.endsWith('\\')) {
      if (backslashJoins) continue;
      return `has a "\\" at the end of a line, which YAML would leave in the middle of the command. Remove it, or start the value with "|" and put the lines below that`;
    }
    if (!startsCommand(line, previous, program)) continue;
    return (
      `has lines that YAML joins into one command, ${show(`${previous} ${line}`)}. ` +
      'For two commands, start the value with "|" and put them on the lines below; for one, start it with ">-"'
    );
  }
  return null;
}

function startsCommand(line: string, previous: string, firstProgram: string | undefined): boolean {
  const before = words(previous);
  const last = before.at(-1) ?? '';
  const onlySetsVariables = before.every((word) => ASSIGNMENT.test(word) || /^(cross-)?env$/.test(word));
  if (EXPECTS_PROGRAM.test(last) || onlySetsVariables) return false;
  const [word = '', ...rest] = words(line).filter((each) => !ASSIGNMENT.test(each));
  if (word === firstProgram || PROGRAMS.has(word)) return true;
  if (word === 'test') return rest[0]?.startsWith('-') === true && rest[0].length === 2;
  return SCRIPT.test(word) && !/^(shellcheck|shfmt|bash|sh|chmod)$/.test(firstProgram ?? '');
}

function cutByComment(command: string, after: string): string | null {
  const [, gap, comment] = /^([ \t]+)(#[^\r\n]*)/.exec(after) ?? [];
  if (!comment) return null;
  const followsOption = words(command).at(-1)?.startsWith('-');
  const looksLikeArgument = /^#[^\s#]/.test(comment) && (gap === ' ' || followsOption);
  const insideQuotes = openQuoteAfter(command, '') !== '';
  if (!looksLikeArgument && !insideQuotes) return null;
  const [word = ''] = words(comment);
  // The shell would take a bare # for a comment too.
  const whole = insideQuotes ? command + gap + comment : `${command} '${word}'${comment.slice(word.length)}`;
  const asComment = insideQuotes ? '' : `; for a comment, write ${show(`${command}  # ${comment.slice(1)}`, String)}`;
  return (
    `is cut by YAML at ${show(word)}. ` +
    `To keep that in the command, write ${show(whole, insideQuotes ? JSON.stringify : String)}${asComment}`
  );
}

const words = (line: string) => line.split(/\s+/);

/** Long commands lose their start: the fault is at the end. */
function show(text: string, quote: (text: string) => string = JSON.stringify): string {
  return quote(text.length > MAX_SHOWN ? `…${text.slice(-MAX_SHOWN)}` : text);
}

/** The shell's quote that is still open at the end of the text, or ''. */
function openQuoteAfter(text: string, open: string): string {
  let quote = open;
  for (const [token] of text.matchAll(/\\.|["']/g)) {
    if (quote === '' && token.length === 1) quote = token;
    else if (token === quote || (quote === "'" && token === "\\'")) quote = '';
  }
  return quote;
}
