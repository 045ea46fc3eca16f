import { capacityWait } from './admission.js';
import type { Assessing, Past } from './assignment.js';
import { publishableTree } from './candidate.js';
import { runChecks } from './checks.js';
import { checkoutOf, type Execution, type Exit, STOPPED, waitFor } from './execution.js';

/**
 * Ends work on the past. There is no repair round: setup has the network, and would then run on the agent's files and
 * show it what it fetched.
 */
export async function assess(execution: Execution, past: Past): Promise<Exit> {
  const { work, lease, workflow, redactor } = execution;
  await work.save();
  const wait = await capacityWait(execution, null);
  if (wait) return waitFor(wait);
  if (!(await lease.advance('proving', 'Running the tests'))) return STOPPED;

  const { parent, interruption, agentError } = work.progress;
  const assessing: Assessing = {
    ...checkoutOf(execution),
    task: lease.task,
    result: await work.snapshotCommit((await publishableTree(execution)).tree, parent),
    stop: interruption ?? (agentError ? { message: agentError } : null),
    runChecks(commit, commands, timeoutMs = Number.POSITIVE_INFINITY, lateChange = undefined) {
      const limits = { ...workflow.limits, checkTimeoutMs: Math.min(workflow.limits.checkTimeoutMs, timeoutMs) };
      const quietly = { addConcern: async () => {}, addNote: async () => {} };
      return runChecks(execution, commit, commands, { ...quietly, lateChange, workflow: { ...workflow, limits } });
    },
    redact: (text) => redactor.redact(text),
  };
  const { summary, settle } = await past.assess(assessing);
  return { kind: 'end', ending: { state: 'completed', message: summary, answered: true }, next: null, settle };
}
