const CODE =
  /\.([cm]?[jt]sx?|coffee|vue|svelte|py|go|rs|rb|java|kts?|scala|groovy|cs|fs|php|swift|dart|exs?|erl|clj|hs|lua|pl|t|r|jl|zig|c|cc|cpp|cxx|h|hpp|sh|bash|bats|feature)$/i;

const TEST_FOLDER =
  /(^|\/)(tests?|__(tests|mocks|snapshots|fixtures|helpers)__|e2e|cypress|(runtime|integration|unit|type)[-_]?tests?|test[-_]?(d|data|utils?|helpers?|support|cases))\//i;
const DATA_FOLDER = /(^|\/)(snapshots|fixtures?|golden)\//i;
/** It may as well hold an API's description, which is source. */
const SPEC_FOLDER = /(^|\/)specs?\//i;
const TEST_NAME =
  /(^|\/)(test[_-][^/]+|tests?\.\w+|conftest\.py|(setup|run)[-_]?[tT]ests?\.\w+|test[uU]tils?\.\w+|[^/]+[._-](test|spec)s?(-d)?\.\w+|[^/]+(Tests?|Spec|IT)\.\w+)$/;
const TEST_DATA =
  /(\.(snap|golden|expected)|\.(test|spec|cases|fixtures?|expected)\.[\w.]+|(^|\/)(expected|golden|fixtures?|test[-_.]?(data|cases))[^/]*\.\w+)$/i;
const NEVER = /^\.(github|gitea|forgejo|gitlab|circleci|propr)\/|(^|\/)README[^/]*$/i;

export const isCode = (path: string) => CODE.test(path);

const isNamedAsTest = (path: string) => isCode(path) && TEST_NAME.test(path);

/** Whether it is a test, or a helper or data of one. */
export function isTestPath(path: string): boolean {
  if (NEVER.test(path)) return false;
  // Maven and Gradle keep only source there, but a fixture may be such a project.
  const [module, source] = `/${path}`.split('/src/main/');
  if (source !== undefined) return TEST_FOLDER.test(`${module}/`) || DATA_FOLDER.test(`${module}/`);
  const isSpec = SPEC_FOLDER.test(path) && CODE.test(path);
  return isSpec || isNamedAsTest(path) || [TEST_FOLDER, DATA_FOLDER, TEST_DATA].some((kind) => kind.test(path));
}

/** Of code that only a name which source may have too makes a test: the path as far as that name. */
export function doubtfulPart(path: string): string | null {
  if (!isCode(path) || !isTestPath(path) || TEST_FOLDER.test(path) || /\.(test|spec)\.|_test\.go$/.test(path))
    return null;
  const folder = DATA_FOLDER.exec(path) ?? SPEC_FOLDER.exec(path);
  return folder ? path.slice(0, folder.index + folder[0].length - 1) : path.replace(/\.[^/]*$/, '');
}

const PRODUCT_FOLDER = /(^|\/)(src|lib|app|internal|pkg)\//;
const CHECKING_FOLDER = /(^|\/)(testing|checks?|support|helpers?|verify|qa|smoke|acceptance)\//i;
const ASSERTS = /\bassert|\bexpect\(|\.should\b/;

/** For a file whose name says nothing, by its text on the base. With `hasResults`, a runner found tests in it. */
export function holdsTestCode(path: string, text: string, hasResults: boolean): boolean {
  if (hasResults && path.endsWith('.py')) return /^[ \t]*(async )?def test/m.test(text) && !text.includes('>>> ');
  return isCode(path) && CHECKING_FOLDER.test(path) && !PRODUCT_FOLDER.test(path) && ASSERTS.test(text);
}

const SUPPORT = /(^|\/)_*(fixtures?|mocks?|snapshots|testdata|helpers?|support|utils?|setup|conftest|init)_*[/.]/i;

/** Whether a file among the tests would run as one. */
export const isTestProgram = (path: string) => CODE.test(path) && !SUPPORT.test(path);

/** By its path alone. */
export const isTestFile = (path: string) => isTestPath(path) && isTestProgram(path);
