import {
  anyFailed,
  digest,
  findObservation,
  flakyKeys,
  hasTransientFault,
  keepObservation,
  noteFlaky,
  type Observation,
  observe,
} from '../proof/index.js';
import { checkConditions, runChecks, SILENT } from './checks.js';
import { artifactKeeper, type Execution } from './execution.js';
import { findOrMake } from './find-or-make.js';

/** The commit that the whole branch is measured from, so that a follow-up's proof covers its pull request. */
export async function comparisonBase({ work, assignment, baseCommit }: Execution): Promise<string> {
  const { origin, parent, mergeParent, partlyPublished } = work.progress;
  if (mergeParent) return mergeParent;
  if (assignment.target.kind === 'new_branch' && !partlyPublished) return origin;
  return (await work.workspace.mergeBase(baseCommit, parent)) ?? origin;
}

const keyOf = async (execution: Execution, commit: string) => digest([commit, await checkConditions(execution)]);

/** The checks on the base, for one claim of a worker. All tasks share what is kept of them. */
export class Baseline {
  /** What was known when the agent last started. */
  known: Observation | null = null;
  private readonly runs = new Map<string, Promise<Observation>>();
  private readonly stopper = new AbortController();

  /** Just before the agent starts. */
  async start(execution: Execution): Promise<void> {
    const { parts, workflow, assignment, context } = execution;
    if (workflow.validation.length === 0 || assignment.target.kind === 'read_only' || assignment.past) return;
    const commit = await comparisonBase(execution);
    this.known = await findObservation(parts.db, await keyOf(execution, commit));
    // The agent's tests and the base's would meet in the same database.
    if (this.known || context.repository.portForwards.length > 0) return;
    // After a failure, `result` starts again and reports it.
    this.result(execution, commit).catch(() => {});
  }

  result(execution: Execution, commit: string): Promise<Observation> {
    const signal = AbortSignal.any([execution.signal, this.stopper.signal]);
    const run =
      this.runs.get(commit) ??
      findOrRun(execution, commit, signal).catch((error) => {
        this.runs.delete(commit);
        throw error;
      });
    this.runs.set(commit, run);
    return run;
  }

  /** Ends a run that nobody needs any more. */
  async close(): Promise<void> {
    this.stopper.abort();
    await Promise.allSettled(this.runs.values());
  }
}

/** Of several tasks on one base, one runs the checks and the others wait for its result. */
async function findOrRun(execution: Execution, commit: string, signal: AbortSignal): Promise<Observation> {
  const key = await keyOf(execution, commit);
  const seen = await findOrMake(execution, `baseline:${key}`, signal, {
    find: () => findObservation(execution.parts.db, key),
    make: () => runOnBase(execution, commit, signal),
  });
  const keep = artifactKeeper(execution, 'base');
  for (const file of await execution.parts.artifacts.readAll(`baseline:${key}`)) await keep(file);
  return seen;
}

/** A run on the base serves many tasks, and each gets a copy of what it leaves. */
export async function baseArtifactKeeper(execution: Execution, commit: string) {
  return artifactKeeper(execution, 'base', `baseline:${await keyOf(execution, commit)}`);
}

async function runOnBase(execution: Execution, commit: string, signal: AbortSignal): Promise<Observation> {
  const { context, workflow } = execution;
  await context.record('baseline.started', {
    commit,
    message: `Running the checks on the base, ${commit.slice(0, 10)}`,
  });
  const keepArtifact = await baseArtifactKeeper(execution, commit);
  const quietly = { ...SILENT, isPublished: true, signal, keepArtifact };
  const seen = await observe(workflow.validation, (commands) => runChecks(execution, commit, commands, quietly));
  await keepBaseline(execution, commit, seen);
  const { failedSetup } = seen;
  await context.record('baseline.finished', {
    commit,
    checks: seen.checks.map(({ command, exitCode }) => ({ command, exitCode })),
    ...(failedSetup && { output: failedSetup.output }),
    message: failedSetup
      ? `${failedSetup.command} fails on the base, so no check ran there`
      : `The checks ${anyFailed(seen) ? 'fail' : 'pass'} on the base`,
  });
  return seen;
}

/** Keeps what `attempt.workflow` was seen to do on a base, unless another run may well differ. */
export async function keepBaseline(execution: Execution, commit: string, seen: Observation): Promise<void> {
  const { parts, context } = execution;
  await noteFlaky(parts.db, context.repository.id, flakyKeys(seen));
  if (!seen.failedSetup && !hasTransientFault(seen))
    await keepObservation(parts.db, await keyOf(execution, commit), seen);
}
