import type { ChecksRun } from '../../engine/runs/index.js';

/** The check's number, then the test's file and name. A whole check has neither. */
type TestId = [check: number, file?: string | null, name?: string];

const keyOf = (...id: TestId) => JSON.stringify(id);
const idOf = (key: string): TestId => JSON.parse(key);

export const isWholeCheck = (key: string) => idOf(key).length === 1;

export function nameOf(key: string, commands: string[]): string {
  const [check, , name] = idOf(key);
  return name ?? commands[check] ?? '';
}

/** What one run of the checks says of each test. */
export class Outcomes {
  private readonly statuses = new Map<string, 'passed' | 'failed' | 'skipped'>();

  constructor(readonly run: ChecksRun) {
    for (const [index, { exitCode, tests }] of run.checks.entries()) {
      const hasFailed = exitCode !== 0 || tests?.some(({ status }) => status === 'failed');
      this.statuses.set(keyOf(index), hasFailed ? 'failed' : 'passed');
      for (const { file, name, status } of tests ?? []) {
        const key = keyOf(index, file, name);
        // Of tests that share a name, a failure counts first, and a skip last.
        const earlier = this.statuses.get(key);
        if (!earlier || earlier === 'skipped' || status === 'failed') this.statuses.set(key, status);
      }
    }
  }

  /** A check that gives no single results counts as one test. */
  get passing(): string[] {
    const isTest = (key: string) => !isWholeCheck(key) || !this.run.checks[idOf(key)[0]]?.tests?.length;
    return [...this.statuses.keys()].filter((key) => this.passes(key) && isTest(key));
  }

  passes(key: string): boolean {
    return this.statuses.get(key) === 'passed';
  }

  /** A test that does not compile or load is not reported at all, but its check fails. */
  fails(key: string): boolean {
    return (this.statuses.get(key) ?? this.statuses.get(keyOf(idOf(key)[0]))) === 'failed';
  }
}

/** `fixed` failed in each run before and passed in each after; `kept` always passed. Flaky tests are in neither. */
export function compareRuns(before: Outcomes[], after: Outcomes[]) {
  const steady = (after[0]?.passing ?? []).filter((key) => after.every((run) => run.passes(key)));
  return {
    fixed: steady.filter((key) => before.every((run) => run.fails(key))),
    kept: steady.filter((key) => before.every((run) => run.passes(key))),
  };
}
