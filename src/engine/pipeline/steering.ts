import type { AgentProfile } from '../../domain/agent-accounts/index.js';
import { paragraphs } from '../../platform/markdown/index.js';
import { stageBlob } from '../../platform/secrets/index.js';
import { takesMessages } from '../conversation/index.js';
import { type AgentRun, packSession, unpackSession } from '../runs/index.js';
import type { Briefing } from './briefing.js';
import { type Execution, type Exit, waitFor } from './execution.js';
import { handovers } from './handovers.js';
import { remoteOf } from './prepare.js';
import { progressAfterPush } from './progress.js';
import { WORK_SESSION } from './work.js';

const MAX_SESSION_BYTES = 50 * 2 ** 20;

/** Whether people have said something that the agent could still work in. One that was cut short cannot. */
export async function hasNews({ parts, lease, work }: Execution): Promise<boolean> {
  return work.progress.interruption === null && (await parts.messages.hasUnheard(lease.workId));
}

/** Sends the work back to the agent, with fresh repair rounds. */
export async function sendBack(execution: Execution, summary = execution.work.progress.summary): Promise<null> {
  const { work, context, lease } = execution;
  const { proof, conflicts, handover: earlier } = work.progress;
  execution.finishProof = null;
  await context.record('message.passed_on', {
    message: 'The work goes back to the agent, with what was said meanwhile',
  });
  const handover = paragraphs(handovers.steered(summary), conflicts.length > 0 && earlier);
  await work.update({
    step: 'run',
    summary,
    handover,
    candidate: null,
    interruption: null,
    completeTree: null,
    proof: { ...proof, repairRounds: 0 },
  });
  await lease.advance('preparing', 'Preparing to pass a message on');
  return null;
}

/** The same from the last step, where an earlier claim may have pushed already. */
export async function sendBackUnpublished(execution: Execution): Promise<Exit | null> {
  const { work, context, assignment } = execution;
  const { branch, candidate, summary } = work.progress;
  const head = candidate && (await context.mirror.fetchBranch(branch, remoteOf(assignment.target)));
  if (!candidate || !head || !(await context.mirror.isAncestor(candidate, head))) return sendBack(execution);
  const next = progressAfterPush(work.progress, candidate, handovers.partlyPublished(summary));
  return { ...waitFor({ state: 'queued', reason: 'job', until: 0, message: 'A message came after the push' }), next };
}

/** Lets a CLI that has sessions be stopped for a message, and go on in the same session. */
export async function steeringOptions(
  execution: Execution,
  { resumesSessions }: AgentProfile,
  { news }: Briefing,
): Promise<Pick<AgentRun, 'session' | 'stopRequest'>> {
  const { parts, lease } = execution;
  if (!resumesSessions || !takesMessages(lease.task)) return {};
  const stored = news.length > 0 && !execution.session && (await parts.vault.get(parts.db, WORK_SESSION, lease.workId));
  const ending = { kind: 'yielded', message: 'The agent was stopped to be given a message' } as const;
  return {
    session: {
      kept: news.length > 0 ? (execution.session ?? (stored ? unpackSession(stored) : null)) : null,
      maxBytes: MAX_SESSION_BYTES,
      async keep(session) {
        execution.session = session;
      },
    },
    // It is asked again in a moment, so one failed read must not end the run.
    stopRequest: async () => ((await parts.messages.hasUnheard(lease.workId).catch(() => false)) ? ending : null),
  };
}

/** Only a task that asks a question stores its session: no other is resumed by a later claim. */
export async function storeSession({ parts, lease, session }: Execution): Promise<void> {
  if (!session) return;
  const blob = await stageBlob(parts.db, packSession(session));
  await lease.guarded((trx) => parts.vault.put(trx, WORK_SESSION, lease.workId, blob));
}
