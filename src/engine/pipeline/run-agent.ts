import { type AgentStatus, isProviderKeyName, readStatus, splitAnswer } from '../../contract/index.js';
import type { AgentProfile, Routing } from '../../domain/agent-accounts/index.js';
import { takesMessages } from '../conversation/index.js';
import { accountHold } from '../holds/index.js';
import type { AgentRun, AgentRunResult, Budget, RunEnding } from '../runs/index.js';
import { pauseAccount } from '../tasks/index.js';
import { admitAgent, agentChoice, capacityWait } from './admission.js';
import { type Briefing, readBriefing } from './briefing.js';
import { openBudget } from './budget.js';
import { withCheckpoints } from './checkpoints.js';
import {
  artifactKeeper,
  type Execution,
  type Exit,
  failure,
  runContext,
  STOPPED,
  type Step,
  waitFor,
} from './execution.js';
import { countFault, diskProblem, mayWaitForRepair, waitForHold } from './faults.js';
import { handovers } from './handovers.js';
import { setUpApart } from './inferred.js';
import { jobTypeNamed } from './job.js';
import { buildPrompt } from './prompt.js';
import { sendBack, steeringOptions, storeSession } from './steering.js';
import { withTodos } from './todos.js';

const UNKNOWN_RESET_MS = 15 * 60_000;
/** For a task that resumes after a transient fault of the provider. */
const OUTAGE_PAUSE_MS = 5 * 60_000;
/** Past this the fault is taken to be in its own requests, and each new start would be paid for. */
const MAX_HOLDS_CAUSED = 2;
/** A reset time that has already passed must not become a tight loop against the provider. */
const MIN_PAUSE_MS = 2000;

export const runAgent: Step = async (execution) => {
  const admission = await admitAgent(execution);
  if ('wait' in admission) return waitFor(admission.wait);
  const { profile, fallback } = admission;
  if (fallback) await handOver(execution, fallback);

  const budget = await openBudget(execution, profile);
  const spent = await budget.exhausted();
  if (spent) {
    await execution.context.record('budget.exceeded', { message: spent });
    await execution.work.update({ step: 'prove', interruption: { reason: 'cost_cap_exceeded', message: spent } });
    return null;
  }
  const wait = await capacityWait(execution, profile);
  if (wait) return waitFor(wait);
  const briefing = await readBriefing(execution);
  await execution.baseline.start(execution);
  const run = () => withTodos(execution, (onTodos) => launch(execution, profile, { budget, briefing, onTodos }));
  return conclude(execution, profile, await withCheckpoints(execution, run));
};

async function handOver({ lease, work, context }: Execution, fallback: Routing): Promise<void> {
  const from = agentChoice(lease.task).agent;
  const { handover, saved, unsavedOn, summary } = work.progress;
  if (saved || unsavedOn) {
    const stillOpen = work.progress.proof.status === 'failed' || work.progress.conflicts.length > 0 ? handover : null;
    await work.update({
      handover: [handovers.fromAgent(from, summary), stillOpen].filter(Boolean).join('\n\n'),
      earlierAgents: [...(work.progress.earlierAgents ?? []), from],
    });
  }
  await context.record('agent.fallback', {
    from,
    to: fallback.agent,
    message: `${from} is at its usage limit, so ${fallback.agent} takes over`,
  });
  await lease.update(fallback);
}

async function launch(
  execution: Execution,
  profile: AgentProfile,
  { budget, briefing, onTodos }: Pick<AgentRun, 'budget' | 'onTodos'> & { briefing: Briefing },
): Promise<AgentRunResult> {
  const { parts, lease, work, assignment, baseCommit, leftovers } = execution;
  await leftovers.remove();
  const extensions = assignment.past ? null : await parts.extensions.forLaunch(lease.task);
  const { saved, unsavedOn } = work.progress;
  const pristine = work.workspace.base === baseCommit && !saved && !unsavedOn;
  const { prompt, instructions } = await buildPrompt(execution, profile, briefing);
  const edits = assignment.target.kind !== 'read_only';
  if (edits) await work.beginEditing();

  const options = { ...(await steeringOptions(execution, profile, briefing)), ...(await assignment.agentOptions?.()) };
  let charged = false;
  let staged: string | undefined;
  const onStaged = (listing: string) => {
    staged = listing;
  };
  const run: AgentRun = {
    ...runContext(execution, work.workspace, pristine && !work.progress.answerRepaired),
    agent: agentChoice(lease.task),
    model: lease.task.model,
    effort: lease.task.effort,
    prompt,
    instructions,
    attachments: briefing.material.files,
    extensions: options.extensions ?? extensions,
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
        if (isFirstAnswer) await endTrial(execution, profile);
      },
    },
    session: options.session,
    stopRequest: options.stopRequest,
    keepArtifact: artifactKeeper(execution, 'agent'),
    onTodos,
    async onAgentStart() {
      if (briefing.news.length > 0) await lease.guarded((trx) => parts.messages.markHeard(trx, briefing.news));
      await lease.advance('running', `${profile.alias} is working`);
    },
  };
  const workflow = await setUpApart(execution, run);
  const result = await execution.staging.during(execution, () => parts.runs.agent({ ...run, workflow }));
  if (staged !== undefined) await work.applyStaged(staged);
  // Saving the work may need the room that the agent's home and /tmp take.
  if (await diskProblem(parts)) await leftovers.remove();
  // An agent that worked and reported no usage was not free: its cost is unknown.
  if (!charged && (profile.billing === 'none' || result.ending.kind === 'finished')) {
    await budget.charge({ inputTokens: 0, outputTokens: 0, costUsd: null });
    // The instance's caps are about keys, and would warn of every script.
    const ownCap = Boolean(lease.task.overrides.maxCostUsd || execution.workflow.limits.maxCostUsd);
    if (ownCap || profile.billing === 'key') {
      const message = `${profile.alias} is unmetered: it showed no use of a model, so no spend cap holds for whatever it spent.`;
      await execution.context.record('budget.unenforceable', { model: lease.task.model, message });
    }
  } else await markUnseenKeys(execution, profile, budget);
  return result;
}

/** Where this task was let through to try a refused key, the provider has now taken it. */
async function endTrial({ parts: { holds }, lease }: Execution, { accountKey }: AgentProfile): Promise<void> {
  const key = accountHold(accountKey);
  if ((await holds.find(key))?.trial_task_id === lease.task.id) await holds.lift(key);
}

async function markUnseenKeys({ parts, context, lease }: Execution, profile: AgentProfile, budget: Budget) {
  const secrets = await parts.repos.secrets(context.repository.id);
  const stored = secrets.flatMap(({ name, forAgent }) => (forAgent && isProviderKeyName(name) ? name : []));
  const names = [...profile.unseenKeys, ...stored];
  if (names.length === 0) return;
  await budget.charge({ inputTokens: 0, outputTokens: 0, costUsd: null });
  const message = `${profile.alias} holds ${names.join(' and ')} itself, so what it spent with that is unmetered.`;
  await context.record('budget.unenforceable', { model: lease.task.model, message });
}

async function conclude(execution: Execution, profile: AgentProfile, result: AgentRunResult): Promise<Exit | null> {
  const { parts, lease, work } = execution;
  const { ending } = result;
  const { status, rest: answer } = readStatus(result.summary);
  const summary = answer || work.progress.summary;
  if (answer) await lease.update({ summary });

  switch (ending.kind) {
    case 'finished':
      await endTrial(execution, profile);
      // The answer to its question may be there already. A forge that is away must not cost the question.
      if (status === 'blocked') await execution.assignment.listen?.('end').catch(() => {});
      if (await parts.messages.hasUnheard(lease.workId)) return sendBack(execution, summary);
      return status === 'blocked' && !execution.assignment.past
        ? awaitInput(execution, answer)
        : acceptAnswer(execution, answer, status);
    case 'interrupted':
      await work.update({ step: 'prove', summary, interruption: { reason: ending.reason, message: ending.message } });
      return null;
    case 'usage_limit': {
      const until = Math.max(ending.resetsAt ?? Date.now() + UNKNOWN_RESET_MS, Date.now() + MIN_PAUSE_MS);
      await work.update({ summary }, (trx) => pauseAccount(trx, profile.accountKey, until));
      await execution.context.record('agent.usage_limit', {
        resetsAt: new Date(until).toISOString(),
        message: ending.message,
      });
      await lease.releaseCapacity();
      // The next admission finds the account paused, and either waits or hands over.
      return null;
    }
    case 'yielded':
      if (await parts.messages.hasUnheard(lease.workId)) return sendBack(execution, summary);
      await work.update({ summary });
      return waitFor({ state: 'queued', reason: 'job', until: 0, message: ending.message });
    case 'aborted':
      await work.update({ summary });
      return STOPPED;
    case 'failed':
      if (execution.assignment.past && ending.cause === 'agent') {
        await work.update({ step: 'prove', summary, agentError: ending.message });
        return null;
      }
      await work.update({ summary });
      parts.logger.warn({ taskId: lease.task.id, cause: ending.cause }, 'The agent failed');
      return afterFailure(execution, profile, ending);
  }
}

async function afterFailure(
  { parts, lease }: Execution,
  { accountKey, alias, billing }: AgentProfile,
  { cause, message }: Extract<RunEnding, { kind: 'failed' }>,
): Promise<Exit> {
  // A script has no connection of ours, whatever it prints.
  if ((cause === 'credentials' || cause === 'credit') && billing !== 'none' && mayWaitForRepair(lease)) {
    const isFirstRefused = !(await parts.holds.find(accountHold(accountKey)));
    const data = { message: `The provider of ${alias} began to refuse requests` };
    if (isFirstRefused && !(await countFault(parts, lease, 'agent.refused', MAX_HOLDS_CAUSED, data))) {
      return failure(`${message} The provider keeps refusing this task, though it answers other requests.`);
    }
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
async function awaitInput(execution: Execution, answer: string): Promise<Exit> {
  const { parts, lease, work } = execution;
  await storeSession(execution);
  const { proof, runConcerns } = work.progress;
  await work.update({
    summary: answer,
    agentStatus: 'blocked',
    handover: handovers.blocked(answer),
    interruption: null,
    proof: { ...proof, repairRounds: 0 },
  });
  await lease.update({ summary: answer, concerns: runConcerns });
  const remedy = takesMessages(lease.task)
    ? 'a reply continues'
    : 'give it what it asks for, and `pullwright task retry` continues';
  const error = `The agent cannot go on without a person, so nothing was pushed; ${remedy} from its files.`;
  return {
    kind: 'end',
    ending: { state: 'completed', message: error, error, agentStatus: 'blocked' },
    settle: (trx) => parts.messages.addQuestion(trx, lease.task, splitAnswer(answer).summary),
  };
}

async function acceptAnswer(
  { assignment, work, context }: Execution,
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
