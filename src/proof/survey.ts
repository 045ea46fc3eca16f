import { posix } from 'node:path';
import type { FileChange, History } from '../git/index.js';
import { scriptsOf } from './manifests.js';
import { scriptsNamedIn } from './named-scripts.js';
import { type BuildContext, restoreTest, runnerRestore, stemOf } from './runner-files.js';
import { disarmsAssertions, forcesSuccess } from './tampering.js';
import { inlineTests, isTestPath, isTestProgram, mayHoldInlineTests, withInlineTestsOf } from './test-paths.js';
import { type FileVersions, readTestSources, type TestSources } from './test-sources.js';

const MAX_FILES = 2000;
const MAX_FILE_BYTES = 1024 * 1024;
const MAX_TOTAL_BYTES = 64 * 1024 * 1024;
const MAX_SCRIPT_DEPTH = 4;
const PROJECT_MANIFEST = /\/(package\.json|pyproject\.toml|Cargo\.toml|go\.mod|pom\.xml)$/;
const SOURCE = /\.([cm]?[jt]sx?|py|rs|rb|c|cc|cpp|h|hpp|sh)$/;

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
  addedFiles: Set<string>;
  disarmAssertions: string[];
  forceSuccess: string[];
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
  const reader = createReader(history, base, change);
  const named = commands.length > 0 ? await namedScripts(reader, commands, changes) : new Set();
  const isTest = (path: string) => isTestPath(path) && !runnerRestore(path);
  const files = await reader.versions(
    changes.filter(({ path }) => isTest(path) || runnerRestore(path) || SOURCE.test(path)).map(({ path }) => path),
  );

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
    .slice(0, MAX_FILES)
    .map(({ path }) => posix.dirname(path));
  const oldFolders = await history.existing(base, manifestFolders);
  const newProjects = manifestFolders.filter((folder) => !oldFolders.includes(folder)).map((folder) => `${folder}/`);

  const survey: Survey = {
    sources: readTestSources([]),
    baseTests: new Map(),
    baseRunner: new Map(),
    newTests: new Map(),
    editedTests: [],
    addedFiles: new Set(changes.filter(({ status }) => status === 'added').map(({ path }) => path)),
    disarmAssertions: [...files.values()].filter(disarmsAssertions).map(({ path }) => path),
    forceSuccess: [...files.values()]
      .filter((file) => !isTest(file.path) && forcesSuccess(file))
      .map(({ path }) => path),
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
    } else if (named.has(path)) {
      survey.baseRunner.set(path, null);
    }
  }
  return { ...survey, sources: readTestSources(testFiles) };
}

type Reader = ReturnType<typeof createReader>;

/** Files past the limits are left out, and are then restored whole. */
function createReader(history: History, base: string, change: string) {
  let room = MAX_TOTAL_BYTES;

  async function versions(all: string[]): Promise<Map<string, FileVersions>> {
    const paths = all.slice(0, MAX_FILES);
    if (paths.length === 0) return new Map();
    const list = async (commit: string) =>
      new Map((await history.listFiles(commit, paths)).map((file) => [file.path, file]));
    const [before, after] = await Promise.all([list(base), list(change)]);
    const entriesOf = (path: string) => [before.get(path), after.get(path)].filter((entry) => entry !== undefined);
    const wanted = paths.filter((path) => {
      const size = Math.max(...entriesOf(path).map((entry) => entry.size));
      if (size < 0 || size > Math.min(MAX_FILE_BYTES, room)) return false;
      room -= 2 * size;
      return true;
    });
    const blobs = wanted.length > 0 ? await history.readBlobs(wanted.flatMap(entriesOf).map(({ blob }) => blob)) : null;
    const textOf = (entry?: { blob: string }) => (entry ? new TextDecoder().decode(blobs?.get(entry.blob)) : null);
    return new Map(
      wanted.map((path) => [path, { path, before: textOf(before.get(path)), after: textOf(after.get(path)) }]),
    );
  }
  return { versions };
}

/** The files that the commands run, directly or through the base's `package.json`, Makefile and shell scripts. */
async function namedScripts(reader: Reader, commands: string[], changes: FileChange[]): Promise<Set<string>> {
  const foldersAbove = (path: string) =>
    path.split('/').map((_, depth, parts) => posix.join('.', ...parts.slice(0, depth)));
  const folders = [...new Set(changes.flatMap(({ path }) => foldersAbove(path)))];
  const isCalled = (name: string, text: string) => text.split(/[^\w:.-]+/).includes(name.replace(/^(pre|post)/, ''));
  const named = new Set(commands.flatMap((command) => scriptsNamedIn(command)));
  const entryPoints = folders.flatMap((folder) => ['package.json', 'Makefile'].map((name) => posix.join(folder, name)));

  let shellText = commands.join('\n');
  const read = new Map<string, FileVersions>();
  for (let depth = 0; depth < MAX_SCRIPT_DEPTH; depth++) {
    const unread = [...entryPoints, ...named].filter((path) => !read.has(path));
    for (const path of unread) read.set(path, { path, before: null, after: null });
    for (const [path, file] of await reader.versions(unread)) read.set(path, file);
    for (const { path, before } of read.values()) {
      const name = posix.basename(path);
      const texts =
        name === 'package.json'
          ? Object.entries(scriptsOf(before ?? '')).flatMap(([script, text]) =>
              isCalled(script, shellText) ? text : [],
            )
          : (
                name === 'Makefile'
                  ? isCalled('make', shellText)
                  : /\.(ba)?sh$/.test(name) || /^#!.*sh\b/.test(before ?? '')
              )
            ? [before ?? '']
            : [];
      for (const text of texts.filter((one) => !shellText.includes(one))) {
        shellText += `\n${text}`;
        for (const folder of ['.', posix.dirname(path)])
          for (const script of scriptsNamedIn(text, folder)) named.add(script);
      }
    }
  }
  return named;
}
