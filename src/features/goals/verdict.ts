import type { GoalRound } from '../../contract/index.js';
import type { Stop } from '../../engine/pipeline/index.js';
import type { Task } from '../../engine/tasks/index.js';
import type { Goals } from './goals.js';
import { limitReached } from './limits.js';
import type { GoalState } from './records.js';

export type Round = Omit<GoalRound, 'at'>;

interface GoalProgress {
  goal: GoalState;
  task: Task;
  /** Those of this task, the one that just ended last: resuming a goal starts the count again. */
  rounds: Round[];
  unseenMessages: number;
  config: Goals['config'];
}

/** What follows a round. */
export function verdictOn({ goal, task, rounds, unseenMessages, config }: GoalProgress): 'done' | 'again' | Stop {
  const resume = `\`pullwright goal resume ${goal.id}\``;
  if (rounds.at(-1)?.saidDone && task.outcome !== 'checks_failed' && unseenMessages === 0) {
    if (task.commit) return 'done';
    return {
      message: `The agent says that the goal is reached, but it changed nothing; send it a message and run ${resume}.`,
    };
  }
  const limit = limitReached(goal);
  if (limit) return limit;
  if (ownCapReached(task)) {
    const message = `The spend cap of $${Number(task.budgetUsd?.toFixed(4))} is reached; ${resume} goes on with a new one.`;
    return { reason: 'cost_cap_exceeded', message };
  }
  const idle = rounds.length - 1 - rounds.findLastIndex(({ commit }) => commit !== null);
  if (idle >= config.GOAL_MAX_IDLE_ROUNDS && unseenMessages === 0) {
    return { message: `The last ${idle} rounds changed nothing; read their notes, send a message and run ${resume}.` };
  }
  if (rounds.length >= config.GOAL_MAX_ROUNDS) {
    return { message: `The goal has had ${rounds.length} rounds (GOAL_MAX_ROUNDS); ${resume} gives it as many again.` };
  }
  return 'again';
}

/** As opposed to the daily budget, which ends a run with the same reason but is waited out. */
function ownCapReached({ budgetUsd, usage: { costUsd }, billing, terminalReason }: Task): boolean {
  if (budgetUsd === null) return false;
  const wasStopped = terminalReason === 'cost_cap_exceeded';
  if (costUsd === null) return wasStopped;
  return costUsd >= budgetUsd - 1e-9 && (wasStopped || billing !== 'subscription');
}
