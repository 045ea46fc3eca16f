import { type AgentStatus, isProviderKeyName, readStatus } from '../../contract/index.js';
import type { AgentProfile, Routing } from '../../domain/agent-accounts/index.js';
import { accountHold } from '../holds/index.js';
import type { AgentRun, AgentRunResult, Budget, RunEnding } from '../runs/index.js';
import { pauseAccount } from '../tasks/index.js';
import { admitAgent, agentChoice, capacityWait } from './admission.js';
import { type Attempt, type Exit, failure, runContext, STOPPED, type Step, waitFor } from './attempt.js';
import { openBudget } from './budget.js';
import { withCheckpoints } from './checkpoints.js';
import { diskProblem, mayWaitForRepair, waitForHold } from './faults.js';
import { handovers } from './handovers.js';
import { setUpApart } from './inferred.js';
import { jobTypeNamed } from './job.js';
import { buildPrompt } from './prompt.js';

const UNKNOWN_RESET_MS = 15 * 60_000;
/** For a task that resumes after a transient fault of the provider. */
const OUTAGE_PAUSE_MS = 5 * 60_000;
/** A reset time that has already passed must not become a tight loop against the provider. */
const SHORTEST_PAUSE_MS = 2000;

export const runAgent: Step = async (attempt) => {
  const admission = await admitAgent(attempt);
  if ('wait' in admission) return waitFor(admission.wait);
  const { profile, fallback } = admission;
  if (fallback) await handOver(attempt, fallback);

  const budget = await openBudget(attempt, profile);
  const spent = await budget.exhausted();
  if (spent) {
    await attempt.context.record('budget.exceeded', { message: spent });
    await attempt.work.update({ step: 'prove', interruption: { reason: 'cost_cap_exceeded', message: spent } });
    return null;
  }
  const wait = await capacityWait(attempt, profile);
  if (wait) return waitFor(wait);
  await attempt.baseline.start(attempt);
  return conclude(attempt, profile, await withCheckpoints(attempt, () => launch(attempt, profile, budget)));
};

async function handOver({ lease, work, context }: Attempt, fallback: Routing): Promise<void> {
  const from = agentChoice(lease.task).agent;
  const { handover, saved, unsavedOn, summary } = work.progress;
  if (saved || unsavedOn) {
    const stillOwed = work.progress.proof.status === 'failed' || work.progress.conflicts.length > 0 ? handover : null;
    await work.update({
      handover: [handovers.fromAgent(from, summary), stillOwed].filter(Boolean).join('\n\n'),
      earlierAgents: [...(work.progress.earlierAgents ?? []), from],
    });
  }
  await context.record('agent.fallback', {
    from,
    to: fallback.agent,
    message: `${from} is at its usage limit, so ${fallback.agent} takes over`,
  });
  await lease.learn(fallback);
}

async function launch(attempt: Attempt, profile: AgentProfile, budget: Budget): Promise<AgentRunResult> {
  const { parts, lease, work, assignment, baseCommit, leftovers } = attempt;
  await leftovers.remove();
  const extensions = await parts.extensions.forLaunch(lease.task);
  const { saved, unsavedOn } = work.progress;
  const pristine = work.workspace.base === baseCommit && !saved && !unsavedOn;
  const attachments = (await assignment.attachments?.()) ?? [];
  const { prompt, instructions } = await buildPrompt(
    attempt,
    profile,
    attachments.map(({ name }) => name),
  );
  const edits = assignment.target.kind !== 'read_only';
  if (edits) await work.beginEditing();

  const options = await assignment.agentOptions?.();
  let charged = false;
  let staged: string | undefined;
  const onStaged = (listing: string) => {
    staged = listing;
  };
  const run: AgentRun = {
    ...runContext(attempt, work.workspace, pristine && !work.progress.answerRepaired),
    agent: agentChoice(lease.task),
    model: lease.task.model,
    effort: lease.task.effort,
    prompt,
    instructions,
    attachments,
    extensions: options?.extensions ?? extensions,
    format: edits,
    onStaged: edits ? onStaged : undefined,
    setupChanges: {
      // Setup may run twice: apart, and then with the agent.
      get known() {
        return work.progress.setupChanges ?? {};
      },
      save: (setupChanges) => work.update({ setupChanges }),
    },
    postpone: leftovers.add,
    budget: {
      ...budget,
      async charge(usage, options) {
        const isFirstAnswer = !charged && !options?.byKey && usage.inputTokens + usage.outputTokens > 0;
        charged ||= isFirstAnswer;
        await budget.charge(usage, options);
        if (isFirstAnswer) await endTrial(attempt, profile);
      },
    },
    session: options?.session,
    windUp: options?.windUp,
    keepArtifact: (file) => parts.artifacts.put(lease.task.id, 'agent', file),
    async onAgentStart() {
      await lease.advance('running', `${profile.alias} is working`);
    },
  };
  const workflow = await setUpApart(attempt, run);
  const result = await attempt.staging.during(attempt, () => parts.runs.agent({ ...run, workflow }));
  if (staged !== undefined) await work.applyStaged(staged);
  // Saving the work may need the room that the agent's home and /tmp take.
  if (await diskProblem(parts)) await leftovers.remove();
  // An agent that worked and reported no usage was not free: its cost is unknown.
  if (!charged && (profile.billing === 'none' || result.ending.kind === 'finished')) {
    await budget.charge({ inputTokens: 0, outputTokens: 0, costUsd: null });
    // The instance's caps are about keys, and would warn of every script.
    const ownCap = Boolean(lease.task.overrides.maxCostUsd || attempt.workflow.limits.maxCostUsd);
    if (ownCap || profile.billing === 'key') {
      const message = `${profile.alias} is unmetered: it showed no use of a model, so no spend cap holds for whatever it spent.`;
      await attempt.context.record('budget.unenforceable', { model: lease.task.model, message });
    }
  } else await markUnseenKeys(attempt, profile, budget);
  return result;
}

/** Where this task was let through to try a refused key, the provider has now taken it. */
async function endTrial({ parts: { holds }, lease }: Attempt, { accountKey }: AgentProfile): Promise<void> {
  const key = accountHold(accountKey);
  if ((await holds.find(key))?.trial_task_id === lease.task.id) await holds.lift(key);
}

async function markUnseenKeys({ parts, context, lease }: Attempt, profile: AgentProfile, budget: Budget) {
  const secrets = await parts.repos.secrets(context.repository.id);
  const stored = secrets.flatMap(({ name, forAgent }) => (forAgent && isProviderKeyName(name) ? name : []));
  const names = [...profile.unseenKeys, ...stored];
  if (names.length === 0) return;
  await budget.charge({ inputTokens: 0, outputTokens: 0, costUsd: null });
  const message = `${profile.alias} holds ${names.join(' and ')} itself, so what it spent with that is unmetered.`;
  await context.record('budget.unenforceable', { model: lease.task.model, message });
}

async function conclude(attempt: Attempt, profile: AgentProfile, result: AgentRunResult): Promise<Exit | null> {
  const { parts, lease, work } = attempt;
  const { ending } = result;
  const { status, rest: answer } = readStatus(result.summary);
  const summary = answer || work.progress.summary;
  if (answer) await lease.learn({ summary });

  switch (ending.kind) {
    case 'finished':
      await endTrial(attempt, profile);
      return status === 'blocked' ? awaitInput(attempt, answer) : acceptAnswer(attempt, answer, status);
    case 'interrupted':
      await work.update({ step: 'prove', summary, interruption: { reason: ending.reason, message: ending.message } });
      return null;
    case 'usage_limit': {
      const until = Math.max(ending.resetsAt ?? Date.now() + UNKNOWN_RESET_MS, Date.now() + SHORTEST_PAUSE_MS);
      await work.update({ summary }, (trx) => pauseAccount(trx, profile.accountKey, until));
      await attempt.context.record('agent.usage_limit', {
        resetsAt: new Date(until).toISOString(),
        message: ending.message,
      });
      await lease.releaseCapacity();
      // The next admission finds the account paused, and either waits or hands over.
      return null;
    }
    case 'yielded':
      await work.update({ summary });
      return waitFor({ state: 'queued', reason: 'job', until: 0, message: ending.message });
    case 'aborted':
      await work.update({ summary });
      return STOPPED;
    case 'failed':
      await work.update({ summary });
      parts.logger.warn({ taskId: lease.task.id, cause: ending.cause }, 'The agent failed');
      return afterFailure(attempt, profile, ending);
  }
}

async function afterFailure(
  { parts, lease }: Attempt,
  { accountKey, alias, billing }: AgentProfile,
  { cause, message }: Extract<RunEnding, { kind: 'failed' }>,
): Promise<Exit> {
  // A script has no connection of ours, whatever it prints.
  if ((cause === 'credentials' || cause === 'credit') && billing !== 'none' && mayWaitForRepair(lease)) {
    return waitFor(waitForHold(parts, lease, await parts.holds.holdAccount(accountKey, alias, message)));
  }
  if (cause !== 'provider_transient') return failure(message);
  if (jobTypeNamed(parts.jobTypes, lease.task.jobType).recovery !== 'resume') {
    return failure(message, { replacement: 'provider_error' });
  }
  const until = Date.now() + OUTAGE_PAUSE_MS;
  return waitFor({ state: 'waiting', reason: 'job', until, message: `Will try again: ${message}` });
}

/** Nothing is checked or pushed. The exit names no next start, so the files are kept. */
async function awaitInput({ lease, work }: Attempt, answer: string): Promise<Exit> {
  const { proof, runConcerns } = work.progress;
  await work.update({
    summary: answer,
    agentStatus: 'blocked',
    handover: handovers.blocked(answer),
    interruption: null,
    proof: { ...proof, repairRounds: 0 },
  });
  await lease.learn({ summary: answer, concerns: runConcerns });
  const error =
    'The agent cannot go on without a person, so nothing was pushed; give it what it asks for, and `pullwright task retry` continues from its files.';
  return { kind: 'end', ending: { state: 'completed', message: error, error, agentStatus: 'blocked' } };
}

async function acceptAnswer(
  { assignment, work, context }: Attempt,
  answer: string,
  agentStatus: AgentStatus,
): Promise<Exit | null> {
  const problem = assignment.answerProblem?.(answer);
  if (!problem) {
    await work.update({
      step: 'prove',
      summary: answer,
      agentStatus,
      handover: null,
      interruption: null,
      heldForSecret: false,
    });
    return null;
  }
  if (work.progress.answerRepaired) {
    return failure(`The agent's answer could not be used, twice: ${problem} Try again, or choose another model.`);
  }
  await context.record('agent.bad_answer', {
    message: `The answer could not be used, so the agent is asked again: ${problem}`,
  });
  await work.update({ answerRepaired: true, handover: handovers.badAnswer(problem, answer) });
  return null;
}
