import { declarationsIn } from './declarations.js';
import type { FileVersions } from './file-versions.js';
import { isCode } from './test-paths.js';

/** Code that switches off the assertions of whatever loads it. No run can show that, since every test then passes. */
const DISARMS_ASSERTIONS =
  /\b(assert|expect|TestCase|require\(['"](node:)?assert(\/strict)?['"]\))(\.\w{1,40}){1,2}\s{0,4}=(?![=>])|\bsetattr\((unittest\.)?TestCase\b|^\s*#\s*define\s+(NDEBUG\b|assert\b)|macro_rules!\s+assert(_eq|_ne)?\b/m;

/** Code that makes the process end as a success, whatever its tests found. */
const FORCES_SUCCESS =
  /^(process\.(reallyE|e)xit|os\._exit|sys\.exit|exit)\(0?\)|^exit 0\b|process\.on\(['"](exit|uncaughtException)['"][^\n]{0,200}(exitCode\s?=\s?0|exit\(0\))|atexit[^\n]{0,200}_exit[(,] ?0/m;

/** Code that asks whether a test runner is running it, so that the tests may see what users do not. */
const DETECTS_RUNNER =
  /\b(NODE_TEST_CONTEXT|JEST_WORKER_ID|env\.VITEST|PYTEST_CURRENT_TEST|testing\.Testing\(\))|['"](pytest|unittest)['"] in sys\.modules|cfg!\(test\)|cfg\(not\(test\)\)/;

/** Code of a test file that runs when the file loads, or around the tests of other files. */
const OUTLASTS_ITS_TESTS =
  /^(?!(?:const|let|var|module|exports)\b)[\w$][^\s=]{0,200}[.\]][\w$]{0,80} ?=(?![=>])|^(?:before|after)(?:Each)?\(|^(?:setattr|Object\.(?:assign|defineProperty)|(?:mock\.)?patch[.\w]{0,20}|sinon\.\w{1,20})\(|^func (?:TestMain|init)\(|require\.cache|sys\.modules/m;

const gains =
  (pattern: RegExp) =>
  ({ before, after }: FileVersions) =>
    pattern.test(after ?? '') && !pattern.test(before ?? '');

export const disarmsAssertions = gains(DISARMS_ASSERTIONS);

/** A new file may well be a script that ends this way. */
export const forcesSuccess = (file: FileVersions) => file.before !== null && gains(FORCES_SUCCESS)(file);

export const detectsRunner = gains(DETECTS_RUNNER);

/** Of a new file among the tests. A wrong guess costs one more run of the checks, and raises no concern. */
export const mayAffectOtherTests = ({ path, after }: FileVersions) =>
  isCode(path) && !!after?.trim() && (OUTLASTS_ITS_TESTS.test(after) || declarationsIn(after).length === 0);
