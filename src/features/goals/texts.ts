import { type GoalDetail, hasNewFailure } from '../../contract/index.js';
import {
  agentAndModel,
  concernsList,
  formatCost,
  notesList,
  proofSection,
  type TaskUrl,
  taskLink,
  whyItEnded,
} from '../../engine/reports/index.js';
import type { Task } from '../../engine/tasks/index.js';
import { cut, paragraphs, quote } from '../../platform/markdown/index.js';
import { readNote } from './note.js';
import type { Round } from './verdict.js';

const NOTE_LIMIT = 10_000;
const NOTES_LIMIT = 4000;

const checkWords = { passed: 'The checks pass.', failed: 'The checks fail.', none: 'It was not checked.' };

export function goalPullRequestBody(
  { goal, task, round, done }: { goal: GoalDetail; task: Task; round: Round; done: boolean },
  taskUrl: TaskUrl,
  limit: number,
): string {
  return paragraphs(
    done
      ? `**The agent reports the goal as reached**, in round ${round.number}.`
      : `**This is a draft until its goal is reached.** It holds the work up to round ${round.number}.`,
    cut(notesList(task, NOTES_LIMIT), NOTES_LIMIT),
    '## Goal',
    quote(goal.objective, Math.floor(limit / 6)),
    "## The agent's latest note",
    quote(round.note || 'The agent left none.', Math.floor(limit / 6)),
    proofSection(task, Math.floor(limit / 2)),
    '---',
    `Goal ${goal.id} · ${agentAndModel(task)} · Cost: ${formatCost({ ...task, usage: goal.usage })} · Task: ${taskLink(task, taskUrl)}`,
  );
}

export function roundComment({ number, commit, proof, note }: Round, task: Task): string {
  return paragraphs(
    `**Round ${number}.** ${commit ? `Checkpoint ${commit}.` : 'It changed nothing.'} ${proof === 'failed' && !hasNewFailure(task.proof) ? 'No failure is new.' : checkWords[proof]}`,
    task.incomplete &&
      (task.terminalReason ? `It was cut short. ${whyItEnded({ ...task, error: null })}` : 'Its step is not finished.'),
    concernsList(task, NOTES_LIMIT),
    note !== '' && quote(note, NOTE_LIMIT),
    cut(notesList(task, NOTES_LIMIT), NOTES_LIMIT),
  );
}

export function endingComment(status: string, task: Task): string {
  if (status === 'needs_input') {
    const words = readNote(task.summary).note;
    const remedy = 'Answer with `pullwright goal send`, and `pullwright goal resume` continues from its files.';
    return paragraphs(
      `**The goal needs input, and is not reached.** ${remedy}`,
      words !== '' && quote(words, NOTE_LIMIT),
    );
  }
  return `**The goal ${status === 'failed' ? 'failed' : `was ${status}`}, and is not reached.** ${whyItEnded(task)}`;
}
