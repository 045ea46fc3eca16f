import { SEPARATOR, suiteError } from '../report.js';
import type { AddTest, LineReader, TestResult } from '../types.js';

const STATUS: Record<string, TestResult['status']> = { ok: 'passed', FAILED: 'failed', ignored: 'skipped' };
const ENDED_EARLY = 'A Rust test program did not run to its end';

/** What `cargo test` prints. Results count only before the part that shows the tests' captured output. */
export function cargoReader(add: AddTest): LineReader {
  let part: 'outside' | 'results' | 'details' = 'outside';
  /** With one thread and `--nocapture`, a test's output comes between its name and its result. */
  let running: string | null = null;
  return {
    read(line) {
      if (part === 'outside') {
        const crate = /^error: could not compile `([^`]+)`/.exec(line)?.[1];
        if (crate) add(suiteError(`${crate} does not compile`));
        if (/^running \d+ tests?$/.test(line)) part = 'results';
      } else if (line.startsWith('test result: ')) {
        part = 'outside';
        running = null;
      } else if (line === 'failures:' || line === 'successes:') {
        part = 'details';
      } else if (part === 'results') {
        const end = line.startsWith('test ') ? line.indexOf(' ... ') : -1;
        if (end > 0) running = line.slice('test '.length, end);
        const word = /^(ok|FAILED|ignored)($|, | <)/.exec(end > 0 ? line.slice(end + ' ... '.length) : line)?.[1];
        const status = word && STATUS[word];
        if (!running || !status) return;
        add({ name: nameOf(running), file: null, status });
        running = null;
      }
    },
    end() {
      if (part !== 'outside') add(suiteError(ENDED_EARLY));
    },
  };
}

/** A documentation test is printed as `src/lib.rs - add (line 5)`, and its line moves with any edit above it. */
function nameOf(printed: string): string {
  const [, item] = /^\S+ - (.*)\(line \d+\)/.exec(printed) ?? [];
  const path = item === undefined ? printed.replace(/ - should panic$/, '') : `doc tests::${item.trim() || 'crate'}`;
  return path.replaceAll('::', SEPARATOR);
}
