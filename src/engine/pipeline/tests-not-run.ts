import { type Concern, keptCommands, type TriedCommand } from '../../contract/index.js';
import { isTestFile, listed, testsOf, unreportedTests } from '../proof/index.js';
import type { Comparison } from './ask-the-base.js';
import { overlaid, runChecks } from './checks.js';
import type { Execution } from './execution.js';

/** No language accepts it. */
const BROKEN_FILE = ')( This file is broken on purpose, to see whether any check runs it.\n';
const REMEDY = 'List a command that does under `validation` in `.propr/workflow.yml`.';

const isTest = ({ kind }: TriedCommand) => kind === 'test';
const concern = (message: string): Concern[] => [{ kind: 'tests_not_run', message }];

/** For when no test ran. The repository's own tests may well fail on the change. */
export function testsLeftOut({ trial }: Execution): Concern[] {
  const lost = trial?.commands.filter(isTest).map(({ command }) => command) ?? [];
  return lost.length > 0 ? concern(`No test ran, because these had to be left out: ${listed(lost)}.`) : [];
}

/** Worked-out checks may be only a linter, run only a demo, or cover only a part of the repository. */
export async function testsNotRun(execution: Execution, { candidate, change, survey }: Comparison): Promise<Concern[]> {
  const { trial, work } = execution;
  if (!trial) return [];
  const results = testsOf(change);
  if (results.length === 0 && !keptCommands(trial).some(isTest)) {
    const lost = testsLeftOut(execution);
    if (lost.length > 0) return lost;
    const tests = trial.accepted ? [] : (await work.workspace.listPaths(candidate)).filter(isTestFile);
    if (tests.length > 0)
      return concern(`No check is known to run tests such as ${listed(tests.slice(0, 1))}. ${REMEDY}`);
  }
  if (trial.accepted) return [];
  const doubtful = results.length > 0 ? unreportedTests(survey, results) : [...survey.newTests.keys()];
  const paths = doubtful.length > 0 ? await work.workspace.existing(candidate, doubtful) : [];
  if (paths.length === 0) return [];

  const mayRunThem = ({ kind, command }: TriedCommand) =>
    (kind === 'build' || kind === 'test') &&
    change.checks[execution.workflow.validation.indexOf(command)]?.exitCode === 0;
  const commands = keptCommands(trial).flatMap((tried) => (mayRunThem(tried) ? tried.command : []));
  const isNoticed = commands.length > 0 && (await noticesBreak(execution, candidate, paths, commands));
  return isNoticed ? [] : concern(`No check runs the change's tests: ${listed(paths)}. ${REMEDY}`);
}

async function noticesBreak(execution: Execution, candidate: string, paths: string[], commands: string[]) {
  await execution.context.record('proof.tests_run', { message: "Seeing whether the checks run the change's tests" });
  const broken = await overlaid(execution, candidate, candidate, new Map(paths.map((path) => [path, BROKEN_FILE])));
  const { checks } = await runChecks(execution, broken, commands, { addConcern: async () => {} });
  return checks.some(({ exitCode }) => exitCode !== 0);
}
