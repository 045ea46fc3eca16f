import type { StagedSetup } from '../runs/index.js';
import { SILENT } from './checks.js';
import { type Execution, runContext } from './execution.js';
import { untilCoreIsIdle } from './idle-core.js';

/** Unpacks the checks' dependencies while the agent works, so that they can start the moment that it ends. */
export class Staging {
  private stopper = new AbortController();
  private staged: Promise<StagedSetup | null> = Promise.resolve(null);

  /** For the length of one agent run. A failure only means that the checks unpack for themselves. */
  async during<Result>(execution: Execution, run: () => Promise<Result>): Promise<Result> {
    const { workflow, assignment } = execution;
    const installs = workflow.hooks.afterCreate || workflow.setupScript;
    if (!installs || workflow.validation.length === 0 || assignment.target.kind === 'read_only') return run();
    if (assignment.past) return run();
    this.stopper = new AbortController();
    const agentEnded = new AbortController();
    this.staged = untilCoreIsIdle(agentEnded.signal)
      .then(() => stage(execution, AbortSignal.any([execution.signal, this.stopper.signal])))
      .catch(() => null);
    return run().finally(() => agentEnded.abort());
  }

  result(): Promise<StagedSetup | null> {
    return this.staged;
  }

  async close(): Promise<void> {
    this.stopper.abort();
    await this.staged;
  }
}

async function stage(execution: Execution, signal: AbortSignal): Promise<StagedSetup | null> {
  const { parts, work, leftovers, baseCommit } = execution;
  if (!(await leftovers.hasAmpleRoom())) return null;
  const clean = await work.workspace.fork(baseCommit, { isPublished: true });
  try {
    const run = { ...runContext(execution, clean, false), ...SILENT, signal, postpone: leftovers.add };
    const staged = await parts.runs.stageSetup(run);
    leftovers.onRemove = () => staged?.discard();
    return staged;
  } finally {
    work.workspace.releaseFork(clean);
  }
}
