import { posix } from 'node:path';
import { type Hunk, rewriteHunks } from './hunks.js';
import { restoreJsonManifest, restoreSections } from './manifests.js';

/** What a build file must still agree with once its checks are the base's again. */
export interface BuildContext {
  /** The names, without folder or extension, of the sources that the change adds or deletes. */
  sourceStems: Set<string>;
  /** The same for the tests that it adds, which are left out of that run. */
  testStems: Set<string>;
  /** The words of the check commands, among which are the targets that they build. */
  commandWords: Set<string>;
}

/** Gives a file's text with its way of checking as the base has it. A side that lacks the file is empty. */
type Restore = (before: string, after: string, context: BuildContext) => string;

const whole: Restore = (before) => before;

const RUNNER_CONFIG = new RegExp(
  `^(${[
    '(jest|vitest|ava|karma|playwright|cypress|wdio|nyc|c8|xo|eslint|prettier|stylelint)[.-](.+\\.)?(conf|config|setup|workspace)\\..+',
    '\\.(mocharc|nycrc|c8rc|taprc|eslintrc|prettierrc|oxlintrc|golangci|rubocop|pre-commit-config|phpunit)\\b.*',
    '\\.(eslintignore|prettierignore|coveragerc|flake8|pylintrc|rspec|env\\.test)',
    '\\.?(pytest|tox|mypy|ruff|clippy|nextest|rustfmt)\\.(ini|toml)',
    '(noxfile|sitecustomize|usercustomize|pytest|unittest)\\.py',
    '(biome|pyrightconfig|jasmine|node\\.config)\\.jsonc?',
    '(phpunit|phpstan|testng)\\..+',
    'mocha\\.opts|CTestCustom\\.cmake|junit-platform\\.properties|maven\\.config|GNUmakefile|gradlew|mvnw',
  ].join('|')})$`,
);

const ABOUT_CHECKS =
  /test|check|lint|verify|spec\b|skip|ignore|exclude|surefire|failsafe|assert|NDEBUG|\bSHELL|MAKEFLAGS|\bexit\b|Werror|\balias\b|runner/i;
const ABOUT_STRICTNESS = /strict|check|"no[A-Z]|"allow[A-Z]|"exclude"|"include"|"files"|"extends"/i;
const ABOUT_INSTALLING = /^\s*([#;]|$)|registry|peer|engine|hoist|linker|save|fund|audit|lock|release-?age|yarnPath/i;

/** How to restore a file that decides how the checks run; null for any other. */
export function runnerRestore(path: string): Restore | null {
  const name = posix.basename(path);
  if (RUNNER_CONFIG.test(name)) return whole;
  if (/^(package|composer)\.json$/.test(name)) return restoreJsonManifest;
  if (/^(pyproject\.toml|setup\.cfg|Cargo\.toml|bunfig\.toml)$/.test(name)) return restoreSections;
  if (/^\.(npmrc|yarnrc(\.yml)?)$/.test(name))
    return undoing(({ removed, added }) => ![...removed, ...added].every((line) => ABOUT_INSTALLING.test(line)));
  if (/^[jt]sconfig.*\.json$/.test(name))
    return undoing((hunk) => linesOf(hunk).some((line) => ABOUT_STRICTNESS.test(line)));
  if (name === 'pnpm-workspace.yaml')
    return undoing((hunk) => linesOf(hunk).some((line) => /^(scriptShell|nodeOptions|shellEmulator)/.test(line)));
  if (/^([Mm]akefile|[Jj]ustfile|.+\.mk)$/.test(name)) return restoringBuild(silencesRecipe);
  const isBuildFile =
    /^(Rakefile|Taskfile\.ya?ml|CMakeLists\.txt|meson\.build|pom\.xml|gradle\.properties|turbo\.json|deno\.jsonc?|vite\.config\..+|.+\.(cmake|gradle|gradle\.kts))$/.test(
      name,
    ) || /(^|\/)\.cargo\/config(\.toml)?$/.test(path);
  return isBuildFile ? restoringBuild(() => false) : null;
}

const linesOf = ({ parents, removed, added }: Hunk) => [...parents, ...removed, ...added];

const undoing =
  (shouldUndo: (hunk: Hunk) => boolean): Restore =>
  (before, after) =>
    rewriteHunks(before, after, (hunk) => (shouldUndo(hunk) ? hunk.removed : hunk.added));

export const stemOf = (path: string) => posix.basename(path).split('.')[0] ?? '';

const WORD = /[\w./-]+/g;

/** Any target may be a prerequisite of a check, whatever it is called. */
const silencesRecipe = ({ removed, added }: Hunk) =>
  removed.length > 0 &&
  (added.some((line) => /\|\||\btrue\b|^\s+[@+]*[-:#]|=\s*(:|echo)\s*$/.test(line)) ||
    (removed.some((line) => /^\t/.test(line)) && added.every((line) => /^\s*(@?echo\b.*)?$/.test(line))));

const restoringBuild =
  (isSuspect: (hunk: Hunk) => boolean): Restore =>
  (before, after, context) =>
    restoreBuildFile(before, after, context, isSuspect);

/** Undoes the edits that concern the checks, but keeps the sources and libraries that such a line has gained or lost. */
function restoreBuildFile(
  before: string,
  after: string,
  { sourceStems, testStems, commandWords }: BuildContext,
  isSuspect: (hunk: Hunk) => boolean,
): string {
  const isSource = (word: string) => sourceStems.has(stemOf(word)) || /^-[lIL]./.test(word);
  const isNewTest = (word: string) => testStems.has(stemOf(word));
  const without = (line: string, drop: (word: string) => boolean) =>
    line.replace(WORD, (word) => (drop(word) ? '' : word));
  const skeleton = (line: string) =>
    without(line, (word) => isSource(word) || isNewTest(word)).replace(/[\s\\,'"]/g, '');
  const concernsChecks = (line: string) =>
    ABOUT_CHECKS.test(line) ||
    commandWords.has(/^([\w-]+)\s*:/.exec(line)?.[1] ?? '') ||
    line.match(WORD)?.some(isNewTest);

  return rewriteHunks(before, after, (hunk) => {
    const dropsSource = hunk.removed.some((line) => line.match(WORD)?.some((word) => sourceStems.has(stemOf(word))));
    if (!linesOf(hunk).some(concernsChecks) && (dropsSource || !isSuspect(hunk))) return hunk.added;
    const successors = new Map(hunk.added.map((line) => [skeleton(line), without(line, isNewTest)]));
    const isListItem = (line: string) => skeleton(line) === '' && line.match(WORD)?.every(isSource);
    const restored = hunk.removed.flatMap((line) =>
      isListItem(line) ? [] : (skeleton(line) && successors.get(skeleton(line))) || line,
    );
    return [...restored, ...hunk.added.filter(isListItem)];
  });
}
