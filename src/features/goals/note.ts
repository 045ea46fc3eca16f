import { readProposal } from '../../engine/reports/index.js';
import { cut } from '../../platform/markdown/index.js';

export const DONE_MARK = 'GOAL_COMPLETE';
const NOTE_LIMIT = 8000;

/** Alone on its line, however the model dressed it; within a sentence it is only being talked about. */
const DONE_LINE = new RegExp(`^[ \\t]{0,8}(?:<!-- ?|[*\`]{0,3})${DONE_MARK}(?: ?-->|[*\`.]{0,4})[ \\t]*\\r?$`, 'gm');

/** A round's final answer, taken apart. */
export function readNote(answer: string | null): { note: string; saidDone: boolean; commitMessage: string | null } {
  const whole = answer ?? '';
  const unmarked = whole.replace(DONE_LINE, '');
  const { summary, commitMessage } = readProposal(unmarked);
  return { note: cut(summary.replaceAll('\0', ''), NOTE_LIMIT), saidDone: unmarked !== whole, commitMessage };
}
