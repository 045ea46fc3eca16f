import {
  ARTIFACT_LIMITS,
  keptCommands,
  type Proposal,
  type Trial,
  type TriedCommand,
  trialProblem,
} from '../../contract/index.js';
import type { Workflow } from '../../domain/repo-config/index.js';
import type { ArtifactFile } from '../artifacts/index.js';
import {
  type Detection,
  detectAt,
  findTrial,
  isAccepted,
  keepTrial,
  type RunCommands,
  setupScriptOf,
  tryProposal,
} from '../detect/index.js';
import { digest, observe } from '../proof/index.js';
import type { RunContext } from '../runs/index.js';
import { baseArtifactKeeper, keepBaseline } from './baseline.js';
import { checkConditions, runChecks } from './checks.js';
import { checkoutOf, type Execution } from './execution.js';
import { findOrMake } from './find-or-make.js';

const MINUTE_MS = 60_000;
/** For commands that no maintainer has accepted. */
const MAX_COMMAND_MS = 15 * MINUTE_MS;
const MAX_TRIAL_MS = 45 * MINUTE_MS;
/** How long a result is kept that a transient fault may have caused. */
const RETRY_AFTER_MS = 60 * MINUTE_MS;

type Commands = Pick<TriedCommand, 'command' | 'kind' | 'source'>[];
const textsOf = (commands: Commands, isSetup: boolean) =>
  commands.filter(({ kind }) => (kind === 'setup') === isSetup).map(({ command }) => command);

/** The base's workflow, with the commands that the trial kept. */
export function workflowAfter(workflow: Workflow, trial: Pick<Trial, 'proposal' | 'accepted' | 'commands'>): Workflow {
  const { proposal, accepted, commands } = trial;
  const kept = keptCommands(trial);
  const dropped = commands.flatMap(({ command, leftOut }) => (leftOut ? { command, reason: leftOut } : []));
  const sources = [...new Set(kept.map(({ source }) => source))];
  const inferred = { accepted, sources, leftOut: [...dropped, ...proposal.leftOut] };
  const validation = textsOf(kept, false);
  if (validation.length === 0) return { ...workflow, inferred };
  return { ...withCommands(workflow, proposal, textsOf(kept, true)), validation, inferred };
}

function withCommands(workflow: Workflow, { env }: Proposal, setup: string[]): Workflow {
  const afterCreate = workflow.hooks.afterCreate ?? setupScriptOf(setup);
  return { ...workflow, hooks: { ...workflow.hooks, afterCreate }, env: { ...env, ...workflow.env } };
}

async function keyOf(execution: Execution, { proposal, paths }: Detection, accepted: boolean): Promise<string> {
  const sources = paths.length > 0 ? await execution.context.mirror.listFiles(execution.baseCommit, paths) : [];
  return digest([proposal.digest, sources, accepted, await checkConditions(execution)]);
}

export async function knownTrial(execution: Execution, detection: Detection, accepted: boolean): Promise<Trial | null> {
  return findTrial(execution.parts.db, await keyOf(execution, detection, accepted));
}

/** Of several tasks on one base, one tries the commands and the others wait for its result. */
export async function sharedTrial(execution: Execution, detection: Detection, accepted: boolean): Promise<Trial> {
  const key = await keyOf(execution, detection, accepted);
  return findOrMake(execution, `trial:${key}`, execution.signal, {
    find: () => findTrial(execution.parts.db, key),
    make: () => runTrial(execution, detection, { accepted, isBaseline: true }),
  });
}

/** Tries a proposal on the base, and remembers the result. With `isBaseline`, it also serves as the base's own run. */
async function runTrial(
  execution: Execution,
  detection: Detection,
  { accepted, isBaseline }: { accepted: boolean; isBaseline: boolean },
): Promise<Trial> {
  const { parts, context, baseCommit: commit, lease } = execution;
  const { proposal } = detection;
  await context.record('trial.started', {
    commit,
    message: 'Trying the setup and checks that were worked out, on the base',
  });
  const left = new Map<string, ArtifactFile>();
  const keepArtifact = async (file: ArtifactFile) =>
    left.size < ARTIFACT_LIMITS.files && Boolean(left.set(file.name, file));
  const { commands, runs, isTransient } = await tryProposal(
    proposal,
    commandRunner(execution, proposal, accepted, keepArtifact),
  );
  const trial = { proposal, commit, at: new Date().toISOString(), accepted, commands };

  if (isBaseline && runs.length > 0) {
    const after = { ...execution, workflow: workflowAfter(execution.workflow, trial) };
    const firstRun = [{ failedSetup: null, checks: runs }];
    const run = async (checks: string[]) => firstRun.pop() ?? runChecks(after, commit, checks, QUIETLY);
    const keep = await baseArtifactKeeper(after, commit);
    for (const file of left.values()) await keep(file);
    await keepBaseline(after, commit, await observe(after.workflow.validation, run));
  }
  const record = {
    key: await keyOf(execution, detection, accepted),
    // The repository's page shows its latest trial, which is not to be one of an old commit.
    repositoryId: execution.assignment.past ? `past:${context.repository.id}` : context.repository.id,
    taskId: lease.task.id,
    expiresAt: isTransient ? Date.now() + RETRY_AFTER_MS : null,
  };
  await keepTrial(parts.db, record, trial);
  const message =
    trialProblem(trial) ??
    `The checks pass on the base: ${textsOf(keptCommands(trial), false).map(firstLine).join(', ')}`;
  await context.record('trial.finished', { commit, message });
  return trial;
}

/** For a job whose very purpose is a trial. A proposal that it brings is never an accepted one. */
export function checkoutWithTrial(execution: Execution) {
  const { parts, context, baseCommit, workflow, assignment } = execution;
  async function tryChecks(given?: Proposal): Promise<Trial> {
    const detection = given ? { proposal: given, paths: [] } : await detectAt(context.mirror, baseCommit, workflow);
    const isForTasks = !given && !assignment.ignoresWorkflowFile;
    const accepted = isForTasks && (await isAccepted(parts.db, context.repository.id, detection.proposal.digest));
    return runTrial(execution, detection, { accepted, isBaseline: isForTasks });
  }
  return { ...checkoutOf(execution), tryChecks };
}

const QUIETLY = { isPublished: true, addConcern: async () => {} };
const firstLine = (command: string) => command.replace(/\n.*/s, ' …');

function commandRunner(
  execution: Execution,
  proposal: Proposal,
  accepted: boolean,
  keepArtifact: RunContext['keepArtifact'],
): RunCommands {
  const { workflow: own, baseCommit } = execution;
  const signal = accepted ? execution.signal : AbortSignal.any([execution.signal, AbortSignal.timeout(MAX_TRIAL_MS)]);
  const checkTimeoutMs = Math.min(own.limits.checkTimeoutMs, accepted ? Number.POSITIVE_INFINITY : MAX_COMMAND_MS);
  const inferred = { accepted, sources: [], leftOut: [] };
  return async (setup, checks) => {
    const workflow = { ...withCommands(own, proposal, setup), inferred, limits: { ...own.limits, checkTimeoutMs } };
    try {
      return await runChecks({ ...execution, workflow }, baseCommit, checks, { ...QUIETLY, signal, keepArtifact });
    } catch (error) {
      if (signal.aborted && !execution.signal.aborted) return null;
      throw error;
    }
  };
}
