import { isTerminal, type Outcome, pullReference } from '../../contract/index.js';
import {
  agentAndModel,
  attemptLine,
  concernsList,
  NEEDS_INPUT,
  notesList,
  progress,
  RETRY_ADVICE,
  readProposal,
  runFacts,
  type TaskUrl,
  taskLink,
  whyItEnded,
} from '../../engine/reports/index.js';
import type { Task } from '../../engine/tasks/index.js';
import { code, paragraphs, quote } from '../../platform/markdown/index.js';
import { isByLabel } from './input.js';

const SUMMARY_LIMIT = 20_000;
const NOTES_LIMIT = 4000;

/** The comment for one lineage. `attempts` is oldest first, and ends with `task`. */
export function statusComment(task: Task, attempts: Task[], taskUrl: TaskUrl, raceNote: string | null = null): string {
  const ended = isTerminal(task.state);
  const facts = ended && task.startedAt ? runFacts(task) : agentAndModel(task);
  const { summary } = readProposal(task.summary);
  const showSummary = ended && summary !== '' && task.outcome !== 'done' && task.outcome !== 'needs_review';
  return paragraphs(
    task.outcome ? headlines[task.outcome](task) : progress(task),
    ended && concernsList(task, NOTES_LIMIT),
    raceNote,
    ended && task.state !== 'completed' && task.pullRequest !== null && `What was published stays in ${result(task)}.`,
    ended && notesList(task, NOTES_LIMIT),
    showSummary &&
      paragraphs(wordsHeadings[task.outcome ?? ''] ?? "The agent's last words:", quote(summary, SUMMARY_LIMIT)),
    attempts.length > 1 && attempts.map((attempt) => attemptLine(attempt, taskUrl)).join('\n'),
    `${facts}${task.baseBranch ? ` · Base: ${code(task.baseBranch)}` : ''} · Task: ${taskLink(task, taskUrl)}`,
  );
}

const wordsHeadings: Record<string, string> = { answered: "The agent's answer:", needs_input: 'The agent asks:' };

const headlines: Record<Outcome, (task: Task) => string> = {
  done: (task) =>
    `**Done.** The change is in ${result(task)}. ` +
    (task.proof.status === 'passed' ? "The repository's checks passed." : 'It was not checked.'),
  answered: () => '**Answered.** Nothing was changed, so there is no pull request.',
  needs_review: (task) => `**Needs review.** The change is in ${result(task)}. A person should look at this first:`,
  needs_input: () => NEEDS_INPUT,
  incomplete: (task) => `**Incomplete.** ${whyItEnded(task)} The partial work is in ${draft(task)}.`,
  checks_failed: (task) => `**The checks failed.** The change is in ${draft(task)}.`,
  no_changes: (task) =>
    paragraphs('**No changes.** The agent changed nothing, so there is no pull request.', startAgain(task)),
  failed: (task) => paragraphs(`**Failed.** ${whyItEnded(task)}`, `${RETRY_ADVICE} ${startAgain(task)}`),
  cancelled: (task) => paragraphs(`**Cancelled.** ${whyItEnded({ ...task, error: null })}`, startAgain(task)),
};

function result({ pullRequest, branch }: Task): string {
  return pullRequest
    ? `[pull request ${pullReference(pullRequest)}](${pullRequest.url})`
    : `the branch ${code(branch ?? '')}`;
}

const draft = (task: Task) => `${result(task)}${task.pullRequest ? ', as a draft' : ''}`;

function startAgain(task: Task): string {
  const { triggerLabel, terminalReason } = task;
  if (triggerLabel === null) return '';
  if (!isByLabel(task)) return 'To start afresh, mention `@pullwright` in a comment.';
  if (terminalReason === 'cancelled_label_removed') return `To start afresh, apply ${code(triggerLabel)} again.`;
  const reopen = terminalReason === 'cancelled_issue_closed' ? 'reopen the issue, ' : '';
  return `To start afresh, ${reopen}remove ${code(triggerLabel)} and apply it again.`;
}
