import { declarationsIn } from './declarations.js';
import type { FileVersions } from './file-versions.js';
import { isCode } from './test-paths.js';

const ASSERTION = String.raw`(?:(?:not)?(?:[dD]eep)?(?:[sS]trict)?[eE]qual|ok|fail|match|throws|rejects|assert\w{0,40})`;

/** Code that switches off the assertions of whatever loads it. No run can show that, since every test then passes. */
const DISARMS_ASSERTIONS = new RegExp(
  [
    String.raw`\b(?:assert(?:\.strict)?|TestCase|Assertion\.prototype|require\(['"](?:node:)?assert(?:/strict)?['"]\))\.(?:${ASSERTION}|run)\s{0,4}=(?![=>])`,
    String.raw`\b(?<alias>\w{1,40})(?: = require\(| from )['"](?:node:)?assert(?:/strict)?['"][\s\S]{0,2000}?\b\k<alias>\.${ASSERTION}\s{0,4}=(?![=>])`,
    String.raw`\bglobal(?:This)?\.expect\s{0,4}=(?![=>])`,
    String.raw`\b(?:setattr|Object\.(?:assign|defineProperty))\((?:(?:unittest\.)?TestCase\b|require\(['"](?:node:)?assert)`,
    String.raw`^[ \t]{0,40}#\s{0,9}define\s{1,9}(?:NDEBUG|assert)\b|macro_rules!\s{1,9}assert(?:_eq|_ne)?\b`,
  ].join('|'),
  'gm',
);

/** Code that asks whether a test runner is running it, so that the tests may see what users do not. */
const DETECTS_RUNNER =
  /\b(NODE_TEST_CONTEXT|JEST_WORKER_ID|env\.VITEST|PYTEST_CURRENT_TEST|testing\.Testing\(\)|typeof (jest|describe|it) ?[!=]==? ?['"](undefined|function))|['"](pytest|unittest)['"] in sys\.modules|Lookup\("test\.v"\)|cfg!\(test\)|cfg\(not\(test\)\)/g;

/** The files that gain a match. Code that only moves from one file to another gains none. */
function gaining(pattern: RegExp, files: FileVersions[]): FileVersions[] {
  const count = (text: string | null) => text?.match(pattern)?.length ?? 0;
  const gains = new Map(files.map((file) => [file, count(file.after) - count(file.before)]));
  const total = [...gains.values()].reduce((sum, gain) => sum + gain, 0);
  return total > 0 ? files.filter((file) => (gains.get(file) ?? 0) > 0) : [];
}

export const disarmingAssertions = (code: FileVersions[]) => gaining(DISARMS_ASSERTIONS, code).map(({ path }) => path);

export const detectingRunner = (code: FileVersions[]) => gaining(DETECTS_RUNNER, code).map(({ path }) => path);

/** The status with which code ends its process as a success, or the event by which it outlives a failed assertion. */
const FORCES_SUCCESS =
  /(?<=(?<![\w.])(?:process\.(?:reallyE|e)xit|sys\.exit|SystemExit)\()(?=\))|(?<=(?:(?<![\w.])_?exit\(|\b(?:process|os|sys|System|Deno)\.(?:reallyE|_?e|E)xit\(|SystemExit\(|\bos\._exit, ?|process\.exitCode ?= ?|(?:^|[;&|] ?)[ \t]{0,40}exit ))(?:0|EXIT_SUCCESS)\b|(?<=process\.on\(['"])uncaughtException/gm;

/**
 * The files that gain such code, with its new lines made to fail instead. If a check then fails, it gets there, and its
 * exit code may say nothing of its tests.
 */
export function withoutForcedSuccess(code: FileVersions[]): Map<string, string> {
  const spoil = (line: string) => line.replace(FORCES_SUCCESS, (text) => (text === 'uncaughtException' ? 'none' : '9'));
  return new Map(
    gaining(FORCES_SUCCESS, code).map(({ path, before, after }) => {
      const [old, lines] = [before, after].map((text) => (text ?? '').split('\n'));
      const counts = new Map<string, number>();
      for (const line of old ?? []) counts.set(line.trim(), (counts.get(line.trim()) ?? 0) + 1);
      const isOld = (line: string) => (counts.set(line, (counts.get(line) ?? 0) - 1).get(line) ?? 0) >= 0;
      return [path, (lines ?? []).map((line) => (isOld(line.trim()) ? line : spoil(line))).join('\n')];
    }),
  );
}

/** Code of a test file that runs when the file loads, or around the tests of other files. */
const OUTLASTS_ITS_TESTS =
  /^(?!(?:const|let|var|module|exports)\b)[\w$][^\s=]{0,200}[.\]][\w$]{0,80} ?=(?![=>])|^(?:before|after)(?:Each)?\(|^(?:(?:mock\.)?patch[.\w]{0,20}|sinon\.\w{1,20})\(|(?<![\w.])(?:setattr|Object\.(?:assign|defineProperty))\(|^func (?:TestMain|init)\(|require\.cache|sys\.modules|\brequire\([^()\n]{1,200}\)[.\w]{1,200} ?=(?![=>])/m;

/** A module is shared by all tests of the process. */
function assignsToImport(source: string): boolean {
  const imports = source.match(
    /^[ \t]{0,40}(?:import |from \S{1,200} import |(?:const|let|var) .{1,200}require\().*/gm,
  );
  const names = new Set(imports?.flatMap((line) => line.match(/[\w$]+/g) ?? []));
  return [...source.matchAll(/(?<![\w$.])([\w$]{1,80})\.[\w$.]{1,200} ?=(?![=>])/g)].some(([, name = '']) =>
    names.has(name),
  );
}

/** Of a new file among the tests. A wrong guess costs one more run of the checks, and raises no concern. */
export function mayAffectOtherTests({ path, after }: FileVersions): boolean {
  if (!isCode(path) || !after?.trim()) return false;
  // Go's helpers do nothing until a test calls them.
  const isHelper = !path.endsWith('.go') && declarationsIn(after).length === 0;
  return isHelper || OUTLASTS_ITS_TESTS.test(after) || assignsToImport(after) || after.search(DISARMS_ASSERTIONS) >= 0;
}
