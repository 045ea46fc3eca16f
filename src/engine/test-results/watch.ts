import { randomUUID } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Sandbox } from '../../adapters/sandboxes/index.js';
import { matchesPaths } from '../../domain/repo-config/index.js';
import type { Redactor } from '../../platform/secrets/index.js';
import { Collection } from './collection.js';
import { cargoReader } from './formats/cargo.js';
import { ctestReader } from './formats/ctest.js';
import { isJavaReport, javaBuildReader } from './formats/java-build.js';
import { tapReader } from './formats/tap.js';
import { OutputReport } from './output.js';
import { RESULTS_DIR, takeReporterResults } from './reporters.js';
import type { CheckTests } from './types.js';
import { findNewFiles, readWorkspaceReports } from './workspace-reports.js';

const OTHER_FILE = /\.(html?|css|js|json|png|jpe?g|svg|webm|zip|bin|idx)$/;
const CTEST_LOG = /(^|\/)Testing\/Temporary\/LastTest\.log(\.tmp\w*)?$/;
/** No Maven or Gradle build is quicker, so a quicker check is spared the search for their reports. */
const MIN_JAVA_BUILD_MS = 300;
/** A file's time moves in steps of up to this much. */
const FILE_CLOCK_STEP_MS = 10;

interface Check {
  command: string;
  /** The globs of `test_reports`. */
  testReports: string[];
  sandbox: Sandbox;
  resultsFolder: string;
  redactor: Redactor;
}

export interface TestWatch {
  /** Takes a piece of the check's standard output (0) or error (1). */
  onOutput(stream: number, text: string): void;
  /** Called once, when the check has ended. */
  collect(ending: { durationMs: number; exitCode: number | null }): Promise<CheckTests>;
}

/** Called just before a check starts. */
export async function watchTests({
  command,
  testReports,
  sandbox,
  resultsFolder,
  redactor,
}: Check): Promise<TestWatch> {
  const stamp = `started-${randomUUID()}`;
  const namesReports = testReports.length > 0 || /mvn|gradle/.test(command);
  // If this fails, as on a full disk, no report is found; the check itself will say more.
  await writeFile(join(resultsFolder, stamp), '', { flag: 'wx' }).catch(() => {});
  if (namesReports) await sleep(FILE_CLOCK_STEP_MS);

  const ctest = new OutputReport('The output of CTest', ctestReader, redactor);
  const cargo = new OutputReport('The output of cargo test', cargoReader, redactor);
  const tap = new OutputReport('The TAP output', (add) => tapReader(add, 'output'), redactor);
  const javaBuild = new OutputReport('The output of the build', javaBuildReader, redactor);

  /** Gives whether CTest ran. */
  async function readWorkspace(collection: Collection): Promise<boolean> {
    const isNamed = matchesPaths(testReports);
    // A glob such as `reports/**` also matches pages and images.
    const isReport = (path: string) => isJavaReport(path) || (isNamed(path) && !OTHER_FILE.test(path));
    const skipped = ['.git', 'node_modules'].filter(
      (name) => !testReports.some((glob) => glob.split('/').includes(name)),
    );
    const isWanted = (path: string) => isReport(path) || CTEST_LOG.test(path);
    const paths = await findNewFiles(sandbox, `${RESULTS_DIR}/${stamp}`, skipped, isWanted);
    await readWorkspaceReports(
      sandbox,
      paths.filter((path) => !CTEST_LOG.test(path)),
      collection,
    );
    return paths.some((path) => CTEST_LOG.test(path));
  }

  return {
    onOutput(stream, text) {
      for (const report of [ctest, cargo, tap, javaBuild]) report.push(stream, text);
    },
    async collect({ durationMs, exitCode }) {
      const collection = new Collection(redactor);
      const noteProblem = (error: unknown) => collection.addProblem('The list of test reports', error);
      await takeReporterResults(resultsFolder, collection).catch(noteProblem);
      collection.settle();
      const mayHaveReports = namesReports || ctest.hasTests || durationMs >= MIN_JAVA_BUILD_MS;
      const ctestRan = mayHaveReports && (await readWorkspace(collection).catch(noteProblem));
      collection.settle();
      // Any test can print what looks like a result, so output counts only where there is nothing better.
      const hasReports = collection.tests !== null || collection.reportProblems.length > 0;
      for (const report of hasReports ? (ctestRan ? [ctest] : []) : [ctest, cargo, tap]) await report.addTo(collection);
      if (exitCode !== 0) await javaBuild.addTo(collection);
      return { tests: collection.tests, reportProblems: collection.reportProblems };
    },
  };
}
