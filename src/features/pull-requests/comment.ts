import { isTerminal, type Note, type Outcome } from '../../contract/index.js';
import {
  agentAndModel,
  attemptLine,
  concernsList,
  NEEDS_INPUT,
  notesList,
  progress,
  proofSection,
  RETRY_ADVICE,
  readProposal,
  runFacts,
  type TaskUrl,
  taskLink,
  whyItEnded,
} from '../../engine/reports/index.js';
import type { Task } from '../../engine/tasks/index.js';
import { inline, paragraphs, quote } from '../../platform/markdown/index.js';
import { reviewOf } from './background.js';
import { type PullWork, remarksOf, workOf } from './input.js';
import { lessonText } from './lessons.js';
import { scoreLine } from './review.js';
import { afterRound } from './ultrafix.js';

const SUMMARY_LIMIT = 20_000;
const NOTES_LIMIT = 4000;
const PROOF_LIMIT = 25_000;

/** The comment for one lineage. `attempts` is oldest first, and ends with `task`. */
export function pullComment(task: Task, attempts: Task[], taskUrl: TaskUrl, lesson?: Note): string {
  const ended = isTerminal(task.state);
  const review = reviewOf(task);
  const words =
    ended && (workOf(task)?.kind !== 'review' || task.outcome === 'needs_input') && readProposal(task.summary).summary;
  const modelRan = task.billing !== null;
  const facts = ended ? modelRan && runFacts(task) : task.agent !== null && agentAndModel(task);
  return paragraphs(
    review ? `**Reviewed.** ${scoreLine(review)}` : (task.outcome ? headlines[task.outcome] : progress)(task),
    afterRound(task)?.sentence ?? null,
    ended && task.state !== 'completed' && task.commit !== null && `${task.commit} was pushed before that.`,
    ended && task.commit === null && concernsList(task, NOTES_LIMIT),
    ended && notesList(task, NOTES_LIMIT),
    !!words && quote(words, SUMMARY_LIMIT),
    !!lesson && lessonText(lesson),
    ended && task.commit !== null && proofSection(task, PROOF_LIMIT),
    attempts.length > 1 && attempts.map((attempt) => attemptLine(attempt, taskUrl)).join('\n'),
    '---',
    [cause(task), facts, `Task: ${taskLink(task, taskUrl)}`].filter(Boolean).join(' · '),
  );
}

const ANSWERED = '**No commit.** The agent changed nothing, and says:';

const nothingToDo: Partial<Record<PullWork['kind'], string>> = {
  fix_ci: '**No commit.** The failed check is no longer the latest word on this branch.',
  merge: '**Up to date.** The branch already has all of its base.',
  revert: '**No commit.** That change was already undone.',
};

const headlines: Record<Outcome, (task: Task) => string> = {
  done: ({ commit }) => `**Done.** Pushed ${commit}.`,
  answered: () => ANSWERED,
  needs_review: ({ commit }) => `**Needs review.** Pushed ${commit}.`,
  needs_input: () => NEEDS_INPUT,
  incomplete: (task) => `**Incomplete.** ${whyItEnded(task)} The partial work is in ${task.commit}.`,
  checks_failed: ({ commit }) => `**The checks failed** on ${commit}, which is pushed.`,
  no_changes(task) {
    if (task.summary) return ANSWERED;
    const work = task.billing === null && workOf(task);
    return (work && nothingToDo[work.kind]) || '**No commit.** The agent changed nothing, and gave no reason.';
  },
  failed: (task) => paragraphs(`**Failed.** ${whyItEnded(task)}`, task.agent !== null && RETRY_ADVICE),
  cancelled: (task) => `**Cancelled.** ${whyItEnded({ ...task, error: null })}`,
};

function cause(task: Task): string {
  const url = remarksOf(task).find((remark) => remark.url)?.url;
  return `${inline(task.title, 120)}${url ? ` ([request](${url}))` : ''}`;
}
