import type { Concern } from '../../contract/index.js';
import {
  isNoWorse,
  judgeByBase,
  judgeExits,
  lacksOnlyCoverage,
  mayBeOutOfPlace,
  mayHaveStandIns,
  type Observation,
  type Overlay,
  type Survey,
} from '../proof/index.js';
import { observeChange, overlaid } from './checks.js';
import type { Execution } from './execution.js';

/** A change, and the runs of the checks with and without it. */
export interface Comparison {
  baseCommit: string;
  candidate: string;
  base: Observation;
  change: Observation;
  survey: Survey;
}

export const alteredChecks = ({ baseRunner, editedTests, addedHooks }: Survey) => [
  ...baseRunner.keys(),
  ...editedTests,
  ...addedHooks,
];

export const baseOverlay = ({ baseTests, baseRunner }: Survey): Overlay => new Map([...baseTests, ...baseRunner]);

/** Runs the change's code under the base's tests and runner, wherever its own checks leave a doubt. */
export async function askTheBase(execution: Execution, comparison: Comparison): Promise<Concern[]> {
  if (comparison.base.failedSetup) return [];
  const { baseTests, baseRunner, failingExits } = comparison.survey;
  const altered = alteredChecks(comparison.survey);
  if (altered.length > 0 || mayHaveStandIns(comparison, comparison.survey)) {
    await execution.context.record('proof.base_tests', {
      paths: altered.slice(0, 100),
      message: 'The change edits tests or what runs them, so it is also checked with those as the base has them',
    });
    const concerns = await withBaseTests(execution, comparison);
    if (concerns.length > 0) return concerns;
  }
  if (failingExits.size === 0 || comparison.change.checks.every(({ tests }) => tests !== null)) return [];
  const { hasMovedTests, baseInPlace } = comparison.survey;
  const tests = hasMovedTests ? baseInPlace : [...baseTests, ...baseRunner];
  const restored = await observeWith(execution, comparison, new Map([...tests, ...failingExits]));
  return judgeExits({ ...comparison, restored }, comparison.survey);
}

async function withBaseTests(execution: Execution, comparison: Comparison): Promise<Concern[]> {
  const { survey } = comparison;
  const runWith = async (overlay: Overlay) => ({
    ...comparison,
    restored: await observeWith(execution, comparison, overlay),
  });
  let runs = await runWith(baseOverlay(survey));
  let concerns = judgeByBase(runs, survey, 'ignore_coverage');
  if (concerns.length > 0 && mayBeOutOfPlace(runs, survey)) {
    runs = await runWith(survey.baseInPlace);
    if (isNoWorse(runs)) concerns = judgeByBase(runs, survey, 'ignore_coverage');
  }
  if (concerns.length > 0 || survey.baseRunner.size === 0) return concerns;
  // Either the new code needs the new tests, or the threshold was lowered.
  const doubtsCoverage = runs.restored.checks.some(lacksOnlyCoverage);
  // The new runner may hide that the change's own tests fail.
  const doubtsExit =
    survey.newTests.size > 0 && !survey.hasMovedTests && comparison.change.checks.every(({ tests }) => tests === null);
  return doubtsCoverage || doubtsExit ? judgeByBase(await runWith(survey.baseRunner), survey, 'count_coverage') : [];
}

async function observeWith(
  execution: Execution,
  { baseCommit, candidate, base }: Comparison,
  overlay: Overlay,
): Promise<Observation> {
  const { workspace } = execution.work;
  const commit = await overlaid(execution, candidate, baseCommit, overlay);
  const isTheBase = (await workspace.treeOf(commit)) === (await workspace.treeOf(baseCommit));
  return isTheBase ? base : observeChange(execution, baseCommit, commit);
}
