import { PullwrightError } from '../../contract/index.js';
import type { AgentProfile } from '../../domain/agent-accounts/index.js';
import type { Workflow } from '../../domain/repo-config/index.js';
import type { AgentRun, Budget } from '../runs/index.js';
import { hasRoomFor } from '../tasks/index.js';
import { agentChoice } from './admission.js';
import { openBudget } from './budget.js';
import { type Execution, runContext } from './execution.js';

/** All of a task's analysis together may spend this share of what its cap has left, and never more than the sum. */
const ALLOWANCE = { share: 0.1, usd: 1 };

/** Gives the agent's final answer, or throws why there is none. */
export type Ask = (prompt: string) => Promise<string>;

/** Lets `work` put short questions to the task's agent, in a copy of the files that is thrown away. */
export async function analyse<Result>(
  execution: Execution,
  profile: AgentProfile,
  work: (ask: Ask) => Promise<Result>,
): Promise<Result> {
  const { parts, lease, workflow } = execution;
  const budget = await analysisBudget(execution, profile);
  const timeoutMs = Math.min(parts.search.analysis.timeoutMs, profile.analysisTimeoutMs);
  const copy = await execution.work.workspace.fork(execution.work.progress.parent);
  const run: Omit<AgentRun, 'prompt'> = {
    ...runContext(execution, copy, false),
    workflow: withoutScripts(workflow),
    agent: agentChoice(lease.task),
    model: lease.task.model,
    effort: null,
    attachments: [],
    format: false,
    budget,
    // On the timeline, "the agent started" and "the cap was reached" speak of the task's own run.
    record: async () => {},
    onAgentStart: async () => {},
  };
  try {
    return await work(async (prompt) => {
      const timeout = AbortSignal.timeout(timeoutMs);
      const signal = AbortSignal.any([execution.signal, timeout]);
      const { ending, summary } = await parts.runs.agent({ ...run, prompt, signal });
      if (ending.kind === 'finished') return summary;
      const stopped = timeout.aborted ? `The analysis took longer than ${timeoutMs} ms.` : 'The analysis was stopped.';
      throw new PullwrightError('agent_unavailable', ending.kind === 'aborted' ? stopped : ending.message);
    });
  } finally {
    execution.work.workspace.releaseFork(copy);
  }
}

/** Reading files needs no dependencies, and a repository's hooks expect to run once for a task. */
function withoutScripts(workflow: Workflow): Workflow {
  const hooks = { ...workflow.hooks, afterCreate: null, beforeRun: null, afterRun: null, beforeRemove: null };
  return { ...workflow, hooks, setupScript: null };
}

async function analysisBudget(execution: Execution, profile: AgentProfile): Promise<Budget> {
  const budget = await openBudget(execution, profile);
  const remaining = execution.lease.remainingBudget(profile.billing) ?? Number.POSITIVE_INFINITY;
  let left = Math.min(remaining * ALLOWANCE.share, ALLOWANCE.usd);
  return {
    reserve: async (usd, heldUsd) => hasRoomFor(usd, heldUsd, left) && budget.reserve(usd, heldUsd),
    charge(usage, options) {
      left -= usage.costUsd ?? 0;
      return budget.charge(usage, options);
    },
    exhausted: async () =>
      hasRoomFor(0, 0, left) ? budget.exhausted() : 'The analysis has spent its share of the budget.',
  };
}
