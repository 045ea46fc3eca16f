import { messageOf } from '../../contract/index.js';
import type { Redactor } from '../../platform/secrets/index.js';
import { MAX_TESTS, Report, SEPARATOR } from './report.js';
import type { AddTest, CheckTests, TestResult } from './types.js';

const MAX_PROBLEMS = 20;
const MAX_PROBLEM_LENGTH = 500;

/** The results of one check. Each report counts whole or not at all. */
export class Collection implements CheckTests {
  tests: TestResult[] | null = null;
  readonly reportProblems: string[] = [];
  private readonly known = new Set<string>();
  /** How many of the first tests later reports may repeat, and how many of those are in `known`. */
  private settled = 0;
  private indexed = 0;

  constructor(private readonly redactor: Redactor) {}

  async read(name: string, read: (add: AddTest) => Promise<void>): Promise<void> {
    const report = new Report(name, this.redactor);
    try {
      await read(report.add);
      this.add(report);
    } catch (error) {
      this.addProblem(name, error);
    }
  }

  add({ name, tests }: Report): void {
    if (this.repeatsSettled(tests)) return;
    if ((this.tests?.length ?? 0) + tests.length > MAX_TESTS) {
      this.addSentence(`${name} takes the check past ${MAX_TESTS} tests`);
      return;
    }
    this.tests ??= [];
    for (const test of tests) this.tests.push(test);
  }

  addProblem(name: string, error: unknown): void {
    const code = (error as { code?: string }).code;
    const isExplained = code === 'too_large' || code === 'invalid_input';
    this.addSentence(`${name} ${isExplained ? '' : 'could not be read: '}${messageOf(error)}`);
  }

  /** From now on, a report that tells of the tests so far once more is left out. */
  settle(): void {
    this.settled = this.tests?.length ?? 0;
  }

  private addSentence(problem: string): void {
    if (this.reportProblems.length >= MAX_PROBLEMS) return;
    const short = this.redactor
      .redact(problem)
      .replace(/\p{Cc}/gu, ' ')
      .slice(0, MAX_PROBLEM_LENGTH);
    this.reportProblems.push(`${short.replace(/\.$/, '')}. Its tests do not count.`);
  }

  /** Each reporter joins suites and titles in its own way, so most names matching is taken as the same run. */
  private repeatsSettled(tests: TestResult[]): boolean {
    if (this.settled === 0 || tests.length === 0) return false;
    for (const test of this.tests?.slice(this.indexed, this.settled) ?? []) {
      for (const key of keysOf(test)) this.known.add(key);
    }
    this.indexed = this.settled;
    return 2 * tests.filter((test) => keysOf(test).some((key) => this.known.has(key))).length >= tests.length;
  }
}

function keysOf({ name }: TestResult): string[] {
  const title = name.split(SEPARATOR).at(-1) ?? '';
  return [name, title].map((text) => text.replace(/[\s>:/]+/g, ' '));
}
