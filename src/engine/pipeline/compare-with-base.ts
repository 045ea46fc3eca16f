import { anyFailed, type Observation, surveyChange, testsOf } from '../proof/index.js';
import { alteredChecks, baseOverlay, type Comparison } from './ask-the-base.js';
import { observeAhead, observeChange, overlaid } from './checks.js';
import { artifactKeeper, type Execution } from './execution.js';
import { untilCoreIsIdle } from './idle-core.js';

/** The base's checks ran beside the agent, and are most often about to end, so this is only a short look. */
const IDLE_SAMPLE_MS = 400;

/** `base` is null where there are no checks. */
export function surveyOf(
  { work, workflow }: Execution,
  baseCommit: string,
  candidate: string,
  base: Observation | null,
) {
  const { afterCreate, beforeRun } = workflow.hooks;
  return surveyChange(work.workspace, {
    base: baseCommit,
    change: candidate,
    commands: base ? [...workflow.validation, afterCreate ?? workflow.setupScript ?? '', beforeRun ?? ''] : [],
    knownTestFiles: new Set(base ? testsOf(base).flatMap(({ file }) => file ?? []) : []),
  });
}

/** Runs the checks with and without the change. Two runs overlap only while a core would otherwise be idle. */
export async function compareWithBase(
  execution: Execution,
  baseCommit: string,
  candidate: string,
): Promise<Comparison> {
  const surveyed = execution.baseline
    .result(execution, baseCommit)
    .then(async (base) => ({ base, survey: await surveyOf(execution, baseCommit, candidate, base) }));
  surveyed.catch(() => {});
  const stagedSetup = await execution.staging.result();
  const keepArtifact = artifactKeeper(execution, 'checks');
  // Two sandboxes would meet in the same database.
  if (execution.context.repository.portForwards.length > 0) {
    const before = await surveyed;
    const change = await observeChange(execution, baseCommit, candidate, { stagedSetup, keepArtifact });
    return { baseCommit, candidate, ...before, change };
  }

  const [changeEnded, unneeded] = [new AbortController(), new AbortController()];
  let ahead: Promise<void> | undefined;
  // A fault of the base's run ends the wait too: on a busy machine no core may ever be idle.
  const mayStart = Promise.race([surveyed, untilCoreIsIdle(changeEnded.signal, IDLE_SAMPLE_MS)]);
  mayStart.catch(() => {});
  async function runBaseTestsBeside(): Promise<void> {
    const { base, survey } = await surveyed;
    if (alteredChecks(survey).length === 0 || anyFailed(base)) return;
    await untilCoreIsIdle(changeEnded.signal);
    const commit = await overlaid(execution, candidate, baseCommit, baseOverlay(survey));
    await observeAhead(execution, baseCommit, commit, AbortSignal.any([execution.signal, unneeded.signal]));
  }
  async function beforeChecks(): Promise<void> {
    if (ahead) {
      // This is the second run after a failure, and must have the machine to itself.
      await Promise.all([surveyed, stopAhead()]);
      return;
    }
    await mayStart;
    // Whatever goes wrong here, `askTheBase` makes the run itself.
    ahead = runBaseTestsBeside().catch(() => {});
  }
  async function stopAhead(): Promise<void> {
    changeEnded.abort();
    unneeded.abort();
    await ahead;
  }

  try {
    const change = await observeChange(execution, baseCommit, candidate, { stagedSetup, keepArtifact, beforeChecks });
    changeEnded.abort();
    if (!anyFailed(change)) await ahead;
    return { baseCommit, candidate, ...(await surveyed), change };
  } finally {
    await stopAhead();
  }
}
