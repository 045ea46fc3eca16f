import { setImmediate as nextTick } from 'node:timers/promises';
import type { FinalResults, Parser, Result } from 'tap-parser';
import { isEmptyNodeFile, MAX_TESTS, malformed, SEPARATOR, suiteError, tooLarge } from '../report.js';
import type { AddTest, LineReader } from '../types.js';

const TAP_LINE = /^ {0,200}((not )?ok( |$)|\d+\.\.\d+|# Subtest\b|Bail out!|\}$)/;
const VERSION = /^TAP version \d+$/;
const MAX_LINES = 4 * MAX_TESTS;
const MAX_TOTAL_LENGTH = 32 * 1024 * 1024;
const LINES_PER_TICK = 2000;

/**
 * In a check's `output`, TAP counts from a version line on, and may end early with its runner. A `file` must be whole.
 * Only the lines that carry results are kept, since the parser would hold every comment and diagnostic.
 */
export function tapReader(add: AddTest, source: 'file' | 'output'): LineReader {
  const documents: string[][] = [];
  let lineCount = 0;
  let totalLength = 0;
  let yamlIndent: string | null = null;
  return {
    read(line) {
      if (yamlIndent !== null && (line === '' || line.startsWith(yamlIndent))) {
        if (line === `${yamlIndent}...`) yamlIndent = null;
        return;
      }
      yamlIndent = /^( +)---$/.exec(line)?.[1] ?? null;
      const isVersion = VERSION.test(line);
      if (!isVersion && !TAP_LINE.test(line)) return;
      if (isVersion || (source === 'file' && documents.length === 0)) documents.push([]);
      if (documents.length === 0) return;
      totalLength += line.length;
      if (++lineCount > MAX_LINES) throw tooLarge(`more than ${MAX_TESTS} tests`);
      if (totalLength > MAX_TOTAL_LENGTH) throw tooLarge(`more than ${MAX_TOTAL_LENGTH / 2 ** 20} MiB of test names`);
      // A copy: a slice would keep its whole chunk in memory.
      documents.at(-1)?.push(Buffer.from(`${line}\n`).toString());
    },
    async end() {
      if (source === 'file' && documents.length === 0) throw malformed('it is neither JUnit XML nor TAP');
      for (const lines of documents) {
        const { bailout, plan, count } = await parse(lines, add);
        // The parser makes up an empty plan for a stream without tests.
        const hasPlan = lines.some((line) => /^\d+\.\./.test(line));
        const isWhole = hasPlan && plan.end !== null && count === plan.end - (plan.start ?? 1) + 1;
        if (!bailout && !isWhole && source === 'file')
          throw malformed('its plan is missing or does not match its tests');
        if (bailout || !isWhole) add(suiteError('The TAP stream ended early'));
      }
    },
  };
}

async function parse(lines: string[], add: AddTest): Promise<FinalResults> {
  const { Parser } = await import('tap-parser');
  const parser = new Parser();
  watch(parser, [], add);
  for (const [index, line] of lines.entries()) {
    parser.parse(line);
    if (index % LINES_PER_TICK === 0) await nextTick();
  }
  return parser.end().results as FinalResults;
}

function watch(parser: Parser, suites: string[], add: AddTest): void {
  let subtests: Parser | null = null;
  parser.on('child', (child: Parser) => {
    subtests = child;
    watch(child, [...suites, child.name], add);
  });
  parser.on('assert', ({ name, ok, skip, todo }: Result) => {
    const status = skip || todo ? 'skipped' : ok ? 'passed' : 'failed';
    const test = { name: [...suites, name].filter(Boolean).join(SEPARATOR), file: null, status } as const;
    // The line that closes a group of subtests is a result only when it fails for a reason of its own.
    if (!subtests?.count) {
      if (!isEmptyNodeFile(test)) add(test);
    } else if (status === 'failed' && subtests.fail === 0) add(suiteError(test.name));
    subtests = null;
  });
}
