import { suiteError } from '../report.js';
import type { AddTest, LineReader } from '../types.js';

const FAILURES = [
  /^\[ERROR\] Failed to execute goal \S+:(?:compile|testCompile|test-compile) \(\S+\) on project ([^\s:]+)/,
  /^Execution failed for task '((?::[\w.-]+)*:compile\w*)'/,
];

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
