import { type Concern, hasNewFailure, type Proof } from '../../contract/index.js';
import {
  flakyKeys,
  judge,
  judgeBySource,
  knownFlaky,
  MAX_LISTED_TESTS,
  namesOf,
  newTestsFailing,
  type Survey,
} from '../proof/index.js';
import { NO_PROOF } from '../tasks/index.js';
import { alteredChecks, askTheBase, type Comparison } from './ask-the-base.js';
import { comparisonBase } from './baseline.js';
import { overlaid, runChecks } from './checks.js';
import { compareWithBase, surveyOf } from './compare-with-base.js';
import type { Execution } from './execution.js';
import { testsLeftOut, testsNotRun } from './tests-not-run.js';

/** A new test may hang on the code that it was written to expose. */
const NEW_TESTS_TIME_FACTOR = 3;
const MIN_NEW_TESTS_TIMEOUT_MS = 30_000;

export interface Evidence {
  proof: Proof;
  concerns: Concern[];
  /** Setup fails with and without the change, so there is nothing for the agent to repair. */
  setupIsBroken: boolean;
  /** Only earlier commits of the branch touched the tests, and their agents have been asked about it. */
  inheritsTestEdits: boolean;
  /** Runs the change's new tests on the base, and gives the proof with that. Null when there is nothing to learn. */
  tryNewTests: (() => Promise<Proof>) | null;
}

export async function gatherEvidence(execution: Execution, candidate: string): Promise<Evidence> {
  const { parts, workflow, work, context } = execution;
  const baseCommit = await comparisonBase(execution);
  const unchecked = { ...NO_PROOF, repairRounds: work.progress.proof.repairRounds, inferred: workflow.inferred };
  const comparison = workflow.validation.length > 0 ? await compareWithBase(execution, baseCommit, candidate) : null;
  const survey = comparison?.survey ?? (await surveyOf(execution, baseCommit, candidate, null));
  const deletedTests = survey.sources.deleted.slice(0, MAX_LISTED_TESTS);
  const inheritsTestEdits = await onlyInherited(execution, candidate, survey);
  if (!comparison) {
    return {
      proof: { ...unchecked, deletedTests },
      concerns: [...judgeBySource(survey, []), ...testsLeftOut(execution)],
      setupIsBroken: false,
      inheritsTestEdits,
      tryNewTests: null,
    };
  }

  const { base, change } = comparison;
  const flaky = await knownFlaky(parts.db, context.repository.id, flakyKeys(change));
  const judged = judge({ base, change, survey, knownFlaky: flaky, inferred: workflow.inferred !== null });
  const proof = { ...unchecked, deletedTests, ...judged.proof };
  const isSound = !hasNewFailure(proof) && !change.failedSetup;
  const hasNewTests = judged.comparison.added.length > 0 || survey.editedTests.length > 0;
  const wantsNewTests = isSound && hasNewTests && survey.newTests.size > 0 && proof.tests !== null && !base.failedSetup;
  return {
    proof,
    concerns: [
      ...judged.concerns,
      ...judgeBySource(survey, proof.checks),
      ...(isSound ? [...(await askTheBase(execution, comparison)), ...(await testsNotRun(execution, comparison))] : []),
    ],
    setupIsBroken: base.failedSetup !== null && change.failedSetup !== null,
    inheritsTestEdits,
    tryNewTests:
      wantsNewTests && (await parts.settings.read()).proof_tests_on_base
        ? () => tryNewTests(execution, comparison)
        : null,
  };
}

async function onlyInherited({ work }: Execution, candidate: string, survey: Survey): Promise<boolean> {
  const { arranged, parent } = work.progress;
  const edited = new Set(alteredChecks(survey));
  return (
    edited.size > 0 &&
    !(await work.workspace.changes(arranged ?? parent, candidate)).some(({ path }) => edited.has(path))
  );
}

async function tryNewTests(execution: Execution, comparison: Comparison): Promise<Proof> {
  const { work, workflow, redactor } = execution;
  const { baseCommit, candidate, change, survey } = comparison;
  const commit = await overlaid(execution, baseCommit, candidate, survey.newTests);
  const isTheChange = (await work.workspace.treeOf(commit)) === (await work.workspace.treeOf(candidate));
  const commands = workflow.validation.slice(0, change.checks.findLastIndex(({ tests }) => tests !== null) + 1);
  const longestMs = Math.max(...change.checks.map(({ durationMs }) => durationMs));
  const checkTimeoutMs = Math.min(
    workflow.limits.checkTimeoutMs,
    Math.max(MIN_NEW_TESTS_TIMEOUT_MS, Math.ceil(longestMs * NEW_TESTS_TIME_FACTOR)),
  );
  const overrides = {
    workflow: { ...workflow, limits: { ...workflow.limits, checkTimeoutMs } },
    addConcern: async () => {},
    addNote: async () => {},
  };
  if (!isTheChange)
    await execution.context.record('proof.new_tests', { message: "Running the change's tests on the base's code" });
  const withNewTests = isTheChange ? change : await runChecks(execution, commit, commands, overrides);
  const failing = newTestsFailing({ ...comparison, withNewTests }, survey);
  return {
    ...work.progress.proof,
    testsFailOnBase: failing && failing.length > 0,
    failingOnBase: redactor.redactDeep(namesOf(failing ?? [])),
  };
}
