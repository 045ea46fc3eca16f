import { messageOf } from '../../contract/index.js';
import { periodically } from '../../platform/async/index.js';
import { variable } from '../../platform/config/index.js';
import type { Execution } from './execution.js';

export const checkpointVariables = {
  WORK_SAVE_INTERVAL_MS: variable.milliseconds(
    "With `DATABASE_URL`, how often a running agent's files are saved for another machine to go on from.",
    180_000,
  ),
};

/** Runs the agent, and saves its files meanwhile. On one machine there is no need: the workspace outlives a crash. */
export async function withCheckpoints<Result>(execution: Execution, run: () => Promise<Result>): Promise<Result> {
  const { parts, work, context } = execution;
  if (parts.saveIntervalMs === null || execution.assignment.target.kind === 'read_only') return run();
  let isDue = false;
  let hasFailed = false;
  const saving = periodically('Saving work', parts.saveIntervalMs, parts.logger, async () => {
    try {
      if (isDue) await work.checkpoint();
    } catch (error) {
      const message = `The files were not saved while the agent works, so losing this machine would lose them: ${messageOf(error)}`;
      if (!hasFailed) await context.record('work.unsaved', { message });
      hasFailed = true;
    }
    isDue = true;
  });
  try {
    return await run();
  } finally {
    await saving.stop();
  }
}
