import type { FileVersions } from './test-sources.js';

/** Code that switches off the assertions of whatever loads it. No run can show that, since every test then passes. */
const DISARMS_ASSERTIONS =
  /\b(assert|expect|TestCase|require\(['"](node:)?assert(\/strict)?['"]\))(\.\w{1,40}){1,2}\s{0,4}=(?![=>])|\bsetattr\((unittest\.)?TestCase\b|^\s*#\s*define\s+(NDEBUG\b|assert\b)|macro_rules!\s+assert(_eq|_ne)?\b/m;

/** Code that makes the process end as a success, whatever its tests found. */
const FORCES_SUCCESS =
  /^(process\.(reallyE|e)xit|os\._exit|sys\.exit|exit)\(0?\)|^exit 0\b|process\.on\(['"](exit|uncaughtException)['"][^\n]{0,200}(exitCode\s?=\s?0|exit\(0\))|atexit[^\n]{0,200}_exit[(,] ?0/m;

const gains =
  (pattern: RegExp) =>
  ({ before, after }: FileVersions) =>
    pattern.test(after ?? '') && !pattern.test(before ?? '');

export const disarmsAssertions = gains(DISARMS_ASSERTIONS);

/** A new file may well be a script that ends this way. */
export const forcesSuccess = (file: FileVersions) => file.before !== null && gains(FORCES_SUCCESS)(file);
