import { z } from 'zod';
import type { AgentStatus } from './agent-status.js';
import { type Concern, hasNewFailure, type Proof } from './proof.js';

export const outcomeSchema = z.enum([
  'done',
  'answered',
  'needs_review',
  'needs_input',
  'checks_failed',
  'incomplete',
  'no_changes',
  'failed',
  'cancelled',
]);
export type Outcome = z.infer<typeof outcomeSchema>;

/** What is known of a published commit. */
export interface ChangeEvidence {
  incomplete: boolean;
  proof: Pick<Proof, 'status' | 'checks'>;
  concerns: Concern[];
}
export type ChangeOutcome = Extract<Outcome, 'done' | 'needs_review' | 'checks_failed' | 'incomplete'>;

interface Evidence extends ChangeEvidence {
  state: 'completed' | 'failed' | 'cancelled';
  commit: string | null;
  /** Only an answer was asked for. */
  answered: boolean;
  agentStatus?: AgentStatus;
}

/** The verdict on a task. It is stored when the task ends, and everything else reads `task.outcome`. */
export function outcomeOf(evidence: Evidence): Outcome {
  const { state, commit, answered, agentStatus } = evidence;
  if (state !== 'completed') return state;
  if (agentStatus === 'blocked') return 'needs_input';
  if (commit === null) return answered || agentStatus === 'answered' ? 'answered' : 'no_changes';
  return outcomeOfChange(evidence);
}

/** The part of the verdict that is about a commit. It also holds for one whose task goes on, or was cancelled. */
export function outcomeOfChange({ incomplete, proof, concerns }: ChangeEvidence): ChangeOutcome {
  if (incomplete) return 'incomplete';
  if (hasNewFailure(proof)) return 'checks_failed';
  if (concerns.length > 0) return 'needs_review';
  // A failure that no concern explains is never a success.
  return proof.status === 'failed' ? 'checks_failed' : 'done';
}

export const outcomeNames: Record<Outcome, string> = {
  done: 'Done',
  answered: 'Answered',
  needs_review: 'Needs review',
  needs_input: 'Needs input',
  checks_failed: 'Checks failed',
  incomplete: 'Incomplete',
  no_changes: 'No changes',
  failed: 'Failed',
  cancelled: 'Cancelled',
};

/** A later proof cannot clear these: work was done without a tool, or a race was seen and may only be hiding. */
export const isLasting = ({ kind }: Concern) => kind === 'mcp_unavailable' || kind === 'flaky';

export function distinctConcerns(concerns: Concern[]): Concern[] {
  return [...new Map(concerns.map((concern) => [concern.message, concern])).values()];
}

/** A change that needs review is ready too: a draft asks nobody to look. */
export function isReady(change: ChangeEvidence | undefined): boolean {
  return !change || ['done', 'needs_review'].includes(outcomeOfChange(change));
}
