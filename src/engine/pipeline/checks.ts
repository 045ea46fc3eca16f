import type { LogWriter } from '../logs/index.js';
import {
  anyFailed,
  digest,
  findObservation,
  keepObservation,
  type Observation,
  type Overlay,
  observe,
} from '../proof/index.js';
import type { ChecksRun, RunContext } from '../runs/index.js';
import { type Execution, runContext } from './execution.js';

const NO_LOG: LogWriter = { write() {}, async drained() {}, async close() {} };
const ignore = async () => {};

/** For a run beside another, whose output it would be mixed into. The end of its own is in its result. */
export const SILENT = { log: NO_LOG, record: ignore, addConcern: ignore, addNote: ignore };

/** Runs these commands on a clean checkout of the commit, in a sandbox of their own. */
export async function runChecks(
  execution: Execution,
  commit: string,
  validation: string[],
  { isPublished = false, ...overrides }: Partial<RunContext> & { isPublished?: boolean } = {},
): Promise<ChecksRun> {
  const { leftovers, workflow } = execution;
  const { workspace } = execution.work;
  await leftovers.makeRoom();
  const clean = await workspace.fork(commit, { isPublished });
  try {
    const run = {
      ...runContext(execution, clean, commit === execution.baseCommit),
      postpone: leftovers.add,
      ...overrides,
    };
    const result = await execution.parts.runs.checks({ ...run, workflow: { ...run.workflow, validation } });
    run.signal.throwIfAborted();
    return result;
  } finally {
    // Without installed dependencies it is cleaned in a moment, and the next run can use it.
    if (workflow.hooks.afterCreate || workflow.setupScript) leftovers.add(() => clean.release());
    else workspace.releaseFork(clean);
  }
}

/** All that decides what the checks do, besides the files. */
export async function checkConditions(execution: Execution): Promise<unknown> {
  const { parts, workflow, work, context } = execution;
  const { fromFork, outsider, sandbox, networkMode, approvedHosts } = runContext(execution, work.workspace, false);
  const { id, image, portForwards } = context.repository;
  const { hooks, setupScript, validation, testReports, env, lfs, network, inferred, limits } = workflow;
  // Enough to notice that a value was changed, and too little to guess it from.
  const secrets = digest(await parts.repos.secrets(id)).slice(0, 3);
  return [
    [id, image, portForwards, secrets, await approvedHosts()],
    [fromFork, Boolean(outsider), sandbox, networkMode, ...(execution.assignment.past ? ['past'] : [])],
    [hooks, setupScript, validation, testReports, env, lfs, network, inferred?.accepted, limits.checkTimeoutMs],
  ];
}

async function keyOf(execution: Execution, base: string, commit: string): Promise<string> {
  const { lease, work } = execution;
  return digest([lease.task.id, base, await work.workspace.treeOf(commit), await checkConditions(execution)]);
}

/** The checks on a commit of the agent's. Files that this task has already checked are not checked again. */
export async function observeChange(
  execution: Execution,
  base: string,
  commit: string,
  overrides: Partial<RunContext> = {},
): Promise<Observation> {
  const { parts, workflow } = execution;
  const key = await keyOf(execution, base, commit);
  const known = await findObservation(parts.db, key);
  if (known) return known;
  // What an earlier round's checks left shows other files.
  if (overrides.keepArtifact)
    await execution.lease.guarded((trx) => parts.artifacts.clear(trx, execution.lease.task.id, 'checks'));
  const seen = await observe(workflow.validation, (commands) => runChecks(execution, commit, commands, overrides));
  if (![seen.failedSetup, ...seen.checks].some((check) => check?.networkFault))
    await keepObservation(parts.db, key, seen);
  return seen;
}

/** Saves `observeChange` its run, if all passes. A failure may come from what ran beside it, so it counts for nothing. */
export async function observeAhead(
  execution: Execution,
  base: string,
  commit: string,
  signal: AbortSignal,
): Promise<void> {
  const { parts, workflow } = execution;
  const key = await keyOf(execution, base, commit);
  if (await findObservation(parts.db, key)) return;
  const run = await runChecks(execution, commit, workflow.validation, { ...SILENT, signal });
  if (!anyFailed(run)) await keepObservation(parts.db, key, await observe(workflow.validation, async () => run));
}

/** A commit with the files of `onto` and these from `from`. It is never published. */
export async function overlaid({ work }: Execution, onto: string, from: string, overlay: Overlay): Promise<string> {
  const whole = [...overlay].flatMap(([path, text]) => (text === null ? path : []));
  const texts = [...overlay].filter((entry): entry is [string, string] => entry[1] !== null);
  const tree = await work.workspace.overlay(onto, from, whole, new Map(texts));
  return work.snapshotCommit(tree, onto);
}
