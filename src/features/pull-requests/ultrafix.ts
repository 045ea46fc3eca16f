import type { NewTask, Task, Tasks } from '../../engine/tasks/index.js';
import type { Database } from '../../platform/database/index.js';
import { reviewOf } from './background.js';
import { type Loop, pullTask, subjectOf, workOf } from './input.js';

/** What follows a task of an `/ultrafix` that has ended. Null for any other task. */
export function afterRound(task: Task): { sentence: string; next?: NewTask } | null {
  const work = workOf(task);
  const subject = subjectOf(task);
  const { outcome } = task;
  if (!work || !('loop' in work) || !work.loop || !subject || outcome === null) return null;
  const { loop } = work;
  const stop = (reason: string) => ({ sentence: `**Ultrafix stopped short of its goal of ${loop.goal}:** ${reason}.` });

  const review = reviewOf(task);
  if (review && review.score >= loop.goal) return { sentence: `**Ultrafix reached its goal of ${loop.goal}.**` };
  if (review && loop.fixes >= loop.max) return stop(`it has had all its rounds of fixes (${loop.max})`);
  if (outcome === 'needs_input') return stop('the agent needs input');
  // A concern is for a person, and stays on the pull request whatever the next review scores.
  if (!review && outcome !== 'done' && outcome !== 'needs_review') return stop('this step did not succeed');
  // The whole loop has the spend cap of one task.
  const left = task.budgetUsd === null ? null : task.budgetUsd - (task.usage.costUsd ?? 0);
  if (left !== null && left <= 0) return stop('its spend cap is used up');

  const fixes = loop.fixes + (review ? 1 : 0);
  const kind = review ? 'fix' : 'review';
  return {
    sentence: review ? `Ultrafix goes on with fix ${fixes} of at most ${loop.max}.` : 'Ultrafix goes on with a review.',
    next: {
      ...pullTask(subject, { kind, remarks: work.remarks, loop: { ...loop, fixes } }),
      title: roundTitle(kind, { ...loop, fixes }, subject.number),
      agent: task.agent,
      model: task.model,
      effort: task.effort,
      requestedBy: task.requestedBy ?? undefined,
      overrides: left === null ? {} : { maxCostUsd: left },
      correlationId: task.correlationId,
      idempotencyKey: `ultrafix:${task.id}`,
      notBefore: review ? undefined : Date.parse(task.finishedAt ?? '') + loop.pauseMs,
    },
  };
}

/** Queues the next step of each `/ultrafix` among these tasks that has none yet. */
export async function continueLoops(tasks: Tasks, db: Database, history: Task[]): Promise<void> {
  for (const task of history) {
    const isLastStep = history.findLast((other) => other.correlationId === task.correlationId) === task;
    const next = isLastStep && !task.pendingReplacement && afterRound(task)?.next;
    if (next) await tasks.create(next, db);
  }
}

export function roundTitle(kind: 'review' | 'fix', { fixes }: Loop, number: number | null): string {
  return `Ultrafix of pull request ${number}: ${kind} ${kind === 'fix' ? fixes : fixes + 1}`;
}
