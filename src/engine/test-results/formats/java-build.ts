import { suiteError } from '../report.js';
import type { AddTest, LineReader } from '../types.js';

const FAILURES = [
  /^\[ERROR\] Failed to execute goal \S+:(?:compile|testCompile|test-compile) \(\S+\) on project ([^\s:]+)/,
  /^Execution failed for task '((?::[\w.-]+)*:compile\w*)'/,
];

const REPORT =
  /^(.*?)(?:^|\/)(?:target\/(?:surefire|failsafe)-reports|build\/test-results(?:\/[^/]+)?)\/TEST-[^/]+\.xml$/;
/** A module in one of these is a fixture: the project's tests copied it there, or built it. */
const FIXTURE_FOLDER = /(^|\/)(target|build|src\/(it|test)|fixtures|testdata)(\/|$)/;

/** Whether Maven or Gradle puts a report of the project's own tests at this path. */
export function isJavaReport(path: string): boolean {
  const module = REPORT.exec(path)?.[1];
  return module !== undefined && !FIXTURE_FOLDER.test(module);
}

/** Maven and Gradle write no report for a module that does not compile. */
export function javaBuildReader(add: AddTest): LineReader {
  return {
    read(line) {
      for (const failure of FAILURES) {
        const name = failure.exec(line.slice(0, 1000))?.[1];
        if (name) add(suiteError(`${name} does not compile`));
      }
    },
  };
}
