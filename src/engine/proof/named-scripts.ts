import { posix } from 'node:path';

const INTERPRETER =
  /^(\.|source|sh|bash|dash|zsh|node|tsx|ts-node|bun|deno|zx|python[\d.]*|ruby|perl|php|lua|tclsh|pwsh|bats)$/;
const WRAPPER = /^(\w+=.*|env|exec|time|npx|bunx|cross-env|c8|nyc|uv|poetry|pdm|pipenv|run|if|then|do|else|!)$/;
/** Their value is a file that decides how the program runs. */
const LOADING_FLAG =
  /^(-r|-c|-f|--require|--import|--loader|--config|--config-file|--rcfile|--env-file|--test-reporter|--setup)$/;
/** Their value is the thing that is checked. */
const SYNTAX_FLAG = /^(--check|-n|-m|-e|-p|-l)$/;
/** A check that starts the product itself, as in a smoke test, does not make it a runner. */
const PRODUCT_FOLDER = /^(src|lib|app|dist|build)\//;

/** The files that shell text runs, loads or compares with, from the root. Those that it only compiles or lints are not among them. */
export function scriptsNamedIn(shellText: string, folder = '.'): string[] {
  const paths: string[] = [];
  let cwd = folder;
  for (const command of shellText.split(/[\n;&|()]+/)) {
    const words = command.split(/\s+/).flatMap((word) => word.replace(/^[@+]|["']/g, '') || []);
    const start = words.findIndex((word) => !WRAPPER.test(word));
    const [program = '', ...args] = words.slice(start < 0 ? words.length : start).flatMap((word) => word.split('='));
    if (program === 'cd') cwd = posix.join(cwd, args[0] ?? '.');
    paths.push(...filesRunBy(program, args).map((path) => posix.join(cwd, path)));
  }
  return paths.filter((path) => !PRODUCT_FOLDER.test(path));
}

function filesRunBy(program: string, args: string[]): string[] {
  const isLoaded = (index: number) => LOADING_FLAG.test(args[index - 1] ?? '');
  const looksLikeFile = (word: string) => !word.startsWith('-') && /[./]/.test(word);
  if (program === 'diff' || program === 'cmp') return args.filter((arg) => !arg.startsWith('-'));
  if (!INTERPRETER.test(posix.basename(program))) {
    // To a compiler or to grep, the short flags mean something else.
    const configs = args.filter(
      (arg, index) => isLoaded(index) && /config|rc\b|\.(mk|ini|toml)$|^--/.test(args[index - 1] + arg),
    );
    return program.includes('/') ? [program, ...configs] : configs;
  }
  if (args.some((arg) => SYNTAX_FLAG.test(arg)) && !/sh$/.test(program)) return [];
  const script = args.find((arg, index) => looksLikeFile(arg) && !isLoaded(index));
  return [...args.filter((_, index) => isLoaded(index)), ...(script ? [script] : [])];
}

const LOADING_SETTING =
  /\b(?:setupFiles\w{0,20}|globalSetup|globalTeardown|testEnvironment|testResultsProcessor|require|import|preload|file)["']?[ \t]?[:=](\s{0,40}\[[^\]]{0,2000}|(?:\s{1,40}- [^\n]{1,200}){1,50}|[^\n]{0,200})/g;

/** The files that a test runner's settings have it load around the tests. */
export function filesLoadedBy(settings: string, folder: string): string[] {
  return [...settings.matchAll(LOADING_SETTING)]
    .flatMap(([, value = '']) => value.replaceAll('<rootDir>', '.').match(/[\w./-]*\w/g) ?? [])
    .filter((path) => /[./]/.test(path) && (!PRODUCT_FOLDER.test(posix.normalize(path)) || /setup/i.test(path)))
    .flatMap((path) => (posix.extname(path) ? path : [`${path}.js`, `${path}.ts`]))
    .map((path) => posix.join(folder, path));
}
