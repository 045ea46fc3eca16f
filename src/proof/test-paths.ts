const CODE =
  /\.([cm]?[jt]sx?|coffee|vue|svelte|py|go|rs|rb|java|kts?|scala|groovy|cs|fs|php|swift|dart|exs?|erl|clj|hs|lua|pl|t|r|jl|zig|c|cc|cpp|cxx|h|hpp|sh|bash|bats|feature)$/i;

const TEST_FOLDER =
  /(^|\/)(tests?|__tests__|__mocks__|__snapshots__|__fixtures__|snapshots|fixtures?|golden|e2e|cypress|(runtime|integration|unit|type)[-_]?tests?|test[-_]?(d|data|utils?|helpers?|support|cases))\//i;
/** It may as well hold an API's description, which is source. */
const SPEC_FOLDER = /(^|\/)specs?\//i;
const TEST_NAME =
  /(^|\/)(test[_-][^/]+|tests?\.\w+|conftest\.py|(setup|run)[-_]?[tT]ests?\.\w+|test[uU]tils?\.\w+|[^/]+[._-](test|spec)s?(-d)?\.\w+|[^/]+(Tests?|Spec|IT)\.\w+)$/;
const TEST_DATA = /(\.(snap|golden|expected)|(^|\/)(expected|golden|fixtures?|test[-_.]?(data|cases))[^/]*\.\w+)$/i;
const NEVER = /^\.(github|gitea|forgejo|gitlab|circleci|propr)\/|(^|\/)README[^/]*$/i;

export const isCode = (path: string) => CODE.test(path);

const isNamedAsTest = (path: string) => isCode(path) && TEST_NAME.test(path);

/** Whether it is a test, or a helper or data of one. */
export function isTestPath(path: string): boolean {
  if (NEVER.test(path)) return false;
  return (
    TEST_FOLDER.test(path) || TEST_DATA.test(path) || isNamedAsTest(path) || (SPEC_FOLDER.test(path) && CODE.test(path))
  );
}

const SUPPORT = /(^|\/)_*(fixtures?|mocks?|snapshots|testdata|helpers?|support|utils?|setup|conftest|init)_*[/.]/i;

/** Whether a file among the tests would run as one. */
export const isTestProgram = (path: string) => CODE.test(path) && !SUPPORT.test(path);

/** Rust and Vitest keep tests in the file that they test, in a block that ends in the first column. */
const INLINE_TESTS =
  /^(?:#\[cfg\(test\)\]\s{1,40}(?:#\[[^\n]{1,200}\s{1,40}){0,4}(?:pub )?mod \w{1,200} \{|if \(import\.meta\.vitest\) \{)/m;

export const mayHoldInlineTests = (path: string) => /\.(rs|[cm]?[jt]sx?)$/.test(path);

export function inlineTests(source: string): string {
  const start = source.search(INLINE_TESTS);
  if (start < 0) return '';
  const end = source.indexOf('\n}', start);
  return source.slice(start, end < 0 ? undefined : end + 2);
}

/** `source`, with the inline tests of `other`. */
export function withInlineTestsOf(other: string, source: string): string {
  const [own, wanted] = [inlineTests(source), inlineTests(other)];
  return own ? source.replace(own, () => wanted) : wanted ? `${source}\n${wanted}\n` : source;
}
