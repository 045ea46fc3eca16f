import { digest, findObservation, keepObservation, type Observation, type Overlay, observe } from '../proof/index.js';
import type { ChecksRun, RunContext } from '../runs/index.js';
import { type Attempt, runContext } from './attempt.js';

/** Runs these commands on a clean checkout of the commit, in a sandbox of their own. */
export async function runChecks(
  attempt: Attempt,
  commit: string,
  validation: string[],
  { isPublished = false, ...overrides }: Partial<RunContext> & { isPublished?: boolean } = {},
): Promise<ChecksRun> {
  const { workspace } = attempt.work;
  const clean = await workspace.fork(commit, { isPublished });
  try {
    const run = { ...runContext(attempt, clean, commit === attempt.baseCommit), ...overrides };
    const result = await attempt.parts.runs.checks({ ...run, workflow: { ...run.workflow, validation } });
    run.signal.throwIfAborted();
    return result;
  } finally {
    workspace.releaseFork(clean);
  }
}

/** All that decides what the checks do, besides the files. */
export async function checkConditions(attempt: Attempt): Promise<unknown> {
  const { parts, workflow, work, context } = attempt;
  const { fromFork, outsider, sandbox, networkMode, approvedHosts } = runContext(attempt, work.workspace, false);
  const { id, image, portForwards } = context.repository;
  const { hooks, setupScript, validation, testReports, env, lfs, network, inferred, limits } = workflow;
  // Enough to notice that a value was changed, and too little to guess it from.
  const secrets = digest(await parts.repos.secrets(id)).slice(0, 3);
  return [
    [id, image, portForwards, secrets, await approvedHosts()],
    [fromFork, Boolean(outsider), sandbox, networkMode],
    [hooks, setupScript, validation, testReports, env, lfs, network, inferred?.accepted, limits.checkTimeoutMs],
  ];
}

/** The checks on a commit of the agent's. Files that this task has already checked are not checked again. */
export async function observeChange(attempt: Attempt, base: string, commit: string): Promise<Observation> {
  const { parts, lease, work, workflow } = attempt;
  const key = digest([lease.task.id, base, await work.workspace.treeOf(commit), await checkConditions(attempt)]);
  const known = await findObservation(parts.db, key);
  if (known) return known;
  await attempt.leftovers.remove();
  const seen = await observe(workflow.validation, (commands) => runChecks(attempt, commit, commands));
  if (![seen.failedSetup, ...seen.checks].some((check) => check?.networkFault))
    await keepObservation(parts.db, key, seen);
  return seen;
}

/** A commit with the files of `onto` and these from `from`. It is never published. */
export async function overlaid({ work }: Attempt, onto: string, from: string, overlay: Overlay): Promise<string> {
  const whole = [...overlay].flatMap(([path, text]) => (text === null ? path : []));
  const texts = [...overlay].filter((entry): entry is [string, string] => entry[1] !== null);
  const tree = await work.workspace.overlay(onto, from, whole, new Map(texts));
  return work.snapshotCommit(tree, onto);
}
