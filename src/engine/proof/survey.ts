import { posix } from 'node:path';
import type { FileChange, History } from '../../adapters/git/index.js';
import { calledScripts } from './called-scripts.js';
import { declarationsIn } from './declarations.js';
import { type FileVersions, versionReader } from './file-versions.js';
import { type MovedModules, restoreTest } from './imports.js';
import { inlineTests, paragraphsOf, withExamplesOf, withInlineTestsOf } from './inline-tests.js';
import { findLookalikes } from './lookalikes.js';
import { findMoves } from './moves.js';
import { type BuildContext, runnerRestore, stemOf } from './runner-files.js';
import { detectingRunner, disarmingAssertions, mayAffectOtherTests, withoutForcedSuccess } from './tampering.js';
import { holdsTestCode, isTestPath, isTestProgram } from './test-paths.js';
import { readTestSources, type TestSources } from './test-sources.js';

const MAX_FOLDERS = 2000;
const PROJECT_MANIFEST = /\/(package\.json|pyproject\.toml|Cargo\.toml|go\.mod|pom\.xml)$/;
const SOURCE = /\.([cm]?[jt]sx?|py|go|rs|rb|java|kt|php|c|cc|cpp|h|hpp|sh)$/;
/** Where a runner finds tests in one of these, the whole file is a test. In Python and Rust it may be documented source. */
const WHOLLY_TEST = /\.([cm]?[jt]sx?|md|rst|txt|feature|ya?ml)$/;

/** Files to take from another commit: whole, or where a text is given, as that text. */
export type Overlay = Map<string, string | null>;

/** What a change does to the tests and to what runs them. */
export interface Survey {
  sources: TestSources;
  /** Deleted test files of which no runner gave a result on the base. */
  deletedUnreported: string[];
  /** Over the change, these give the base's tests. */
  baseTests: Overlay;
  /** Over the change, these give the base's way of running them. */
  baseRunner: Overlay;
  /** Over the change, these give both, in the places to which it has moved them and beside its new tests. */
  baseInPlace: Overlay;
  hasMovedTests: boolean;
  /** Over the base, these give the change's tests. */
  newTests: Overlay;
  /** The tests, helpers and data of the base that it edits or deletes. */
  editedTests: string[];
  /** New files among the tests that may change what the base's tests do. */
  addedHooks: string[];
  addedFiles: Set<string>;
  disarmAssertions: string[];
  detectRunner: string[];
  /** Over the change, these make its code fail wherever it newly ends the process as a success. */
  failingExits: Overlay;
}

export interface SurveyRequest {
  base: string;
  change: string;
  /** The shell text of the checks and of their setup. */
  commands: string[];
  /** The files in which the base's runners found tests. */
  knownTestFiles: Set<string>;
}

/** A change's files, and what each is for. */
interface Reading {
  changes: FileChange[];
  files: Map<string, FileVersions>;
  isTest(path: string): boolean;
  called: Set<string>;
  /** A new package brings its own tests and settings, of which the base can have no opinion. */
  isInNewProject(path: string): boolean;
  modules: MovedModules;
  build: BuildContext;
}

export async function surveyChange(history: History, request: SurveyRequest): Promise<Survey> {
  const reading = await readChange(history, request);
  const { changes, files, isTest } = reading;
  const code = [...files.values()].filter(({ path }) => !isTest(path) && !runnerRestore(path));
  const tests = [...files.values()].filter(({ path }) => isTest(path) && isTestProgram(path));
  const inline = code
    .map(({ path, before, after }) => ({
      path,
      before: inlineTests(path, before ?? ''),
      after: inlineTests(path, after ?? ''),
    }))
    .filter(({ before, after }) => before !== after);

  const sources = readTestSources([...tests, ...inline]);
  const { knownTestFiles } = request;
  const survey: Survey = {
    sources,
    // Some runners name no files, and then the comparison shows what is gone.
    deletedUnreported: sources.deleted.filter(
      (path) => knownTestFiles.size > 0 && files.has(path) && !knownTestFiles.has(path),
    ),
    baseTests: new Map(),
    baseRunner: new Map(),
    baseInPlace: new Map(),
    hasMovedTests: false,
    newTests: new Map(),
    editedTests: [],
    addedHooks: [],
    addedFiles: new Set(changes.filter(({ status }) => status === 'added').map(({ path }) => path)),
    disarmAssertions: disarmingAssertions(code),
    detectRunner: detectingRunner(code),
    failingExits: withoutForcedSuccess(code),
  };
  for (const change of changes) if (!reading.isInNewProject(change.path)) restoreFile(survey, change, reading);
  restoreWithinSource(survey, code, [...tests, ...inline]);
  followMoves(survey, reading);
  return survey;
}

async function readChange(history: History, request: SurveyRequest): Promise<Reading> {
  const { base, change, commands, knownTestFiles } = request;
  const changes = await history.changes(base, change);
  const readVersions = versionReader(history, base, change);
  const paths = changes.map(({ path }) => path);
  const foldersOf = (some: FileChange[]) =>
    [...new Set(some.map(({ path }) => posix.dirname(path)))].filter((path) => path !== '.').slice(0, MAX_FOLDERS);
  const missingFrom = async (commit: string, folders: string[]) => {
    const existing = await history.existing(commit, folders);
    // Git lists a folder's content in its place, when another path lies within it.
    return folders.filter((folder) => !existing.some((path) => `${path}/`.startsWith(`${folder}/`)));
  };

  const called =
    commands.length > 0 ? await calledScripts(history, base, readVersions, commands, paths) : new Set<string>();
  const looksLikeTest = (path: string) =>
    !runnerRestore(path) && (isTestPath(path) || (knownTestFiles.has(path) && WHOLLY_TEST.test(path)));
  const files = await readVersions(
    paths.filter((path) => looksLikeTest(path) || runnerRestore(path) || SOURCE.test(path)),
  );
  const checking = new Set([...knownTestFiles, ...called]);
  const lookalikes = await findLookalikes([...files.values()], { history, readVersions, base, change, checking });
  const readsLikeTest = (path: string) =>
    !runnerRestore(path) && holdsTestCode(path, files.get(path)?.before ?? '', knownTestFiles.has(path));
  const unnamed = new Set(paths.filter(readsLikeTest));
  const isTest = (path: string) => (looksLikeTest(path) && !lookalikes.has(path)) || unnamed.has(path);

  const [added = [], deleted = []] = ['added', 'deleted'].map((kind) =>
    changes.filter(({ status }) => status === kind),
  );
  const stemsOf = (some: FileChange[], ofTests: boolean) =>
    some.filter(({ path }) => isTest(path) === ofTests).map(({ path }) => stemOf(path));
  const goneFolders = await missingFrom(change, foldersOf(deleted.filter(({ path }) => !isTest(path))));
  const manifests = added.filter(({ path }) => PROJECT_MANIFEST.test(path) && !isTestPath(path));
  const newProjects = await missingFrom(base, foldersOf(manifests));
  return {
    changes,
    files,
    isTest,
    called,
    isInNewProject: (path) => newProjects.some((folder) => path.startsWith(`${folder}/`)),
    modules: {
      gone: new Set([...stemsOf(deleted, false), ...goneFolders.map((folder) => posix.basename(folder))]),
      arrived: new Set([...stemsOf(added, false), ...foldersOf(added).map((folder) => posix.basename(folder))]),
    },
    build: {
      sourceStems: new Set(stemsOf([...added, ...deleted], false)),
      testStems: new Set(stemsOf(added, true)),
      commandWords: new Set(commands.flatMap((command) => command.split(/\s+/))),
    },
  };
}

function restoreFile(survey: Survey, { path, status }: FileChange, reading: Reading): void {
  const file = reading.files.get(path);
  const [before, after] = [file?.before ?? '', file?.after ?? ''];
  const restore = runnerRestore(path);
  if (restore) {
    const text = file && status !== 'deleted' ? restore(before, after, reading.build) : before;
    if (text !== after || !file || status === 'deleted') survey.baseRunner.set(path, text === before ? null : text);
  } else if (reading.isTest(path)) {
    const text = file && status === 'modified' ? restoreTest(before, after, reading.modules) : before;
    survey.baseTests.set(path, text === before ? null : text);
    survey.newTests.set(path, null);
    if (status !== 'added') survey.editedTests.push(path);
    else if (file && mayAffectOtherTests(file)) survey.addedHooks.push(path);
  } else if (reading.called.has(path)) {
    survey.baseRunner.set(path, null);
  }
}

/** For the tests that share a file with the code. `tests` holds the test code of each changed file. */
function restoreWithinSource(survey: Survey, code: FileVersions[], tests: FileVersions[]): void {
  const titlesIn = (text: string | null) => declarationsIn(text ?? '').map(({ title }) => title);
  const paragraphs = new Set(tests.flatMap(({ after }) => paragraphsOf(after ?? '')));
  const homes = new Map(
    code.flatMap((file) => titlesIn(inlineTests(file.path, file.after ?? '')).map((title) => [title, file] as const)),
  );
  for (const file of code) {
    const { path, before, after } = file;
    if (before === null) continue;
    if (after !== null && inlineTests(path, before) !== inlineTests(path, after))
      survey.newTests.set(path, withInlineTestsOf(path, after, before));

    const old = inlineTests(path, before);
    const staying = new Set(titlesIn(inlineTests(path, after ?? '')));
    const leaving = titlesIn(old).filter((title) => !staying.has(title));
    // They may have gone with a private function, without which they would not compile here.
    const hasMovedWhole = leaving.length > 0 && paragraphsOf(old).every((text) => paragraphs.has(text));
    const home = after === null ? leaving.map((title) => homes.get(title)).find(Boolean) : file;
    if (!home?.after) continue;
    const withTests = hasMovedWhole ? home.after : withInlineTestsOf(path, before, home.after);
    const text = withExamplesOf(path, before, withTests);
    if (text === home.after) continue;
    survey.baseTests.set(home.path, text);
    survey.editedTests.push(home.path);
  }
}

function followMoves(survey: Survey, { files, isTest, modules, build }: Reading): void {
  const isNewTest = (path: string) => survey.addedFiles.has(path) && isTest(path) && !survey.addedHooks.includes(path);
  const overlay = new Map([...survey.baseTests, ...survey.baseRunner].filter(([path]) => !isNewTest(path)));
  const moves = findMoves([...files.values()].filter(({ path }) => isTest(path) || runnerRestore(path)));
  const followed = { ...modules, gone: new Set([...modules.gone, ...moves.map(({ from }) => stemOf(from))]) };
  for (const { from, path, before, after } of moves) {
    const text =
      runnerRestore(path)?.(before, after, build) ?? restoreTest(before, after, followed, { hasMoved: true });
    overlay.delete(from);
    if (text === after) overlay.delete(path);
    else overlay.set(path, text);
  }
  for (const { path, before, after } of moves.length > 0 ? files.values() : []) {
    const text = isTest(path) && before !== null && after !== null && restoreTest(before, after, followed);
    if (text && text !== before) overlay.set(path, text);
  }
  survey.baseInPlace = overlay;
  survey.hasMovedTests = moves.length > 0;
}
