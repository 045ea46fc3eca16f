import { expect } from 'vitest';
import { workbench } from '../runs/workbench.js';

/** Runs each command as a check. `lines` has a check's tests as sorted "status file name" lines. */
export async function runChecks(context, files, validation: string[], { workflow = {}, env = {} } = {}) {
  const bench = await workbench(context, { files, env, workflow: { validation, ...workflow } });
  const { results } = await bench.checks();
  return results.map((check) => ({ ...check, lines: check.tests && linesOf(check.tests) }));
}

export const linesOf = (tests) =>
  tests
    .map(({ status, isSuiteError, file, name }) => `${isSuiteError ? 'error' : status} ${file ?? '-'} ${name}`)
    .sort();

export function expectResults(check, exitCode: number, lines: string[] | null) {
  const seen = { exitCode: check.exitCode, lines: check.lines, problems: check.reportProblems };
  const message = `${check.command}\n${check.output.slice(-2000)}`;
  expect.soft(seen, message).toEqual({ exitCode, lines: lines?.toSorted() ?? null, problems: [] });
}
