import { posix } from 'node:path';
import type { FileChange, History } from '../git/index.js';
import { calledScripts } from './called-scripts.js';
import { type FileVersions, versionReader } from './file-versions.js';
import { type BuildContext, restoreTest, runnerRestore, stemOf } from './runner-files.js';
import { detectsRunner, disarmsAssertions, forcesSuccess, mayAffectOtherTests } from './tampering.js';
import { inlineTests, isTestPath, isTestProgram, mayHoldInlineTests, withInlineTestsOf } from './test-paths.js';
import { readTestSources, type TestSources } from './test-sources.js';

const MAX_NEW_PROJECTS = 2000;
const PROJECT_MANIFEST = /\/(package\.json|pyproject\.toml|Cargo\.toml|go\.mod|pom\.xml)$/;
const SOURCE = /\.([cm]?[jt]sx?|py|go|rs|rb|c|cc|cpp|h|hpp|sh)$/;

/** Files to take from another commit: whole, or where a text is given, as that text. */
export type Overlay = Map<string, string | null>;

/** What a change does to the tests and to what runs them. */
export interface Survey {
  sources: TestSources;
  /** Over the change, these give the base's tests. */
  baseTests: Overlay;
  /** Over the change, these give the base's way of running them. */
  baseRunner: Overlay;
  /** Over the base, these give the change's tests. */
  newTests: Overlay;
  /** The tests, helpers and data of the base that it edits or deletes. */
  editedTests: string[];
  /** New files among the tests that may change what the base's tests do. */
  addedHooks: string[];
  addedFiles: Set<string>;
  disarmAssertions: string[];
  forceSuccess: string[];
  detectRunner: string[];
}

export interface SurveyRequest {
  base: string;
  change: string;
  /** The shell text of the checks and of their setup. */
  commands: string[];
  /** The files in which the base's runners found tests. */
  knownTestFiles: Set<string>;
}

export async function surveyChange(
  history: History,
  { base, change, commands, knownTestFiles }: SurveyRequest,
): Promise<Survey> {
  const changes = await history.changes(base, change);
  const readVersions = versionReader(history, base, change);
  const paths = changes.map(({ path }) => path);
  const called = commands.length > 0 ? await calledScripts(readVersions, commands, paths) : new Set();
  const isTest = (path: string) => isTestPath(path) && !runnerRestore(path);
  const files = await readVersions(paths.filter((path) => isTest(path) || runnerRestore(path) || SOURCE.test(path)));
  const code = [...files.values()].filter(({ path }) => !isTest(path) && !runnerRestore(path));

  const stemsOf = (some: FileChange[]) => new Set(some.map(({ path }) => stemOf(path)));
  const sources = changes.filter(({ path }) => !isTest(path));
  const deletedStems = stemsOf(sources.filter(({ status }) => status === 'deleted'));
  const build: BuildContext = {
    sourceStems: stemsOf(sources.filter(({ status }) => status !== 'modified')),
    testStems: stemsOf(changes.filter(({ path, status }) => status === 'added' && isTest(path))),
    commandWords: new Set(commands.flatMap((command) => command.split(/\s+/))),
  };
  // A new package brings its own tests and settings, of which the base can have no opinion.
  const manifestFolders = changes
    .filter(({ path, status }) => status === 'added' && PROJECT_MANIFEST.test(path) && !isTestPath(path))
    .slice(0, MAX_NEW_PROJECTS)
    .map(({ path }) => posix.dirname(path));
  const oldFolders = await history.existing(base, manifestFolders);
  const newProjects = manifestFolders.filter((folder) => !oldFolders.includes(folder)).map((folder) => `${folder}/`);

  const survey: Survey = {
    sources: readTestSources([]),
    baseTests: new Map(),
    baseRunner: new Map(),
    newTests: new Map(),
    editedTests: [],
    addedHooks: [],
    addedFiles: new Set(changes.filter(({ status }) => status === 'added').map(({ path }) => path)),
    disarmAssertions: [...files.values()].filter(disarmsAssertions).map(({ path }) => path),
    forceSuccess: code.filter(forcesSuccess).map(({ path }) => path),
    detectRunner: code.filter(detectsRunner).map(({ path }) => path),
  };
  const testFiles: FileVersions[] = [];
  for (const { path, status } of changes) {
    if (newProjects.some((folder) => path.startsWith(folder))) continue;
    const file = files.get(path);
    const [before, after] = [file?.before ?? '', file?.after ?? ''];
    const restore = runnerRestore(path);
    const inline = mayHoldInlineTests(path) && !isTest(path) ? [inlineTests(before), inlineTests(after)] : [];
    if (restore) {
      const text = file && status !== 'deleted' ? restore(before, after, build) : before;
      if (text !== after || !file || status === 'deleted') survey.baseRunner.set(path, text === before ? null : text);
    } else if (inline.some(Boolean)) {
      if (inline[0] === inline[1]) continue;
      testFiles.push({ path, before: inline[0] ?? '', after: inline[1] ?? '' });
      if (status !== 'modified') continue;
      survey.newTests.set(path, withInlineTestsOf(after, before));
      if (!inline[0]) continue;
      survey.baseTests.set(path, withInlineTestsOf(before, after));
      survey.editedTests.push(path);
    } else if (isTest(path) || (knownTestFiles.has(path) && /\.[cm]?[jt]sx?$/.test(path))) {
      if (file && isTestProgram(path)) testFiles.push(file);
      const text =
        file && status === 'modified' && deletedStems.size > 0 ? restoreTest(before, after, deletedStems) : before;
      survey.baseTests.set(path, text === before ? null : text);
      survey.newTests.set(path, null);
      if (status !== 'added') survey.editedTests.push(path);
      else if (file && mayAffectOtherTests(file)) survey.addedHooks.push(path);
    } else if (called.has(path)) {
      survey.baseRunner.set(path, null);
    }
  }
  return { ...survey, sources: readTestSources(testFiles) };
}
