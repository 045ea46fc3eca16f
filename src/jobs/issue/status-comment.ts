import { isTerminal, type Outcome, outcomeOf } from '../../model/index.js';
import type { Task, WaitReason } from '../../tasks/index.js';
import {
  agentAndModel,
  formatCost,
  formatTime,
  notesList,
  runFacts,
  type TaskUrl,
  taskLink,
  whyItEnded,
} from '../shared/format.js';
import { code, paragraphs, quote } from '../shared/markdown.js';
import { readProposal } from '../shared/proposal.js';

const SUMMARY_LIMIT = 20_000;
const NOTES_LIMIT = 4000;

const waitDescriptions: Record<WaitReason, string> = {
  usage_limit: "the agent's usage limit was reached",
  daily_budget: 'the daily budget is used up',
  capacity: 'the repository is running as many tasks as it may',
  disk: 'the service is short of disk space',
  forge: 'the forge could not be reached',
  restart: 'the service is restarting',
  job: 'its next step is not due yet',
};

/** The comment for one lineage. `attempts` is oldest first, and ends with `task`. */
export function statusComment(task: Task, attempts: Task[], taskUrl: TaskUrl, raceNote: string | null = null): string {
  const ended = isTerminal(task.state);
  const facts = ended && task.startedAt ? runFacts(task) : agentAndModel(task);
  const { summary } = readProposal(task.summary);
  const showSummary = ended && summary !== '' && outcomeOf(task) !== 'done';
  return paragraphs(
    headlines[outcomeOf(task)](task),
    raceNote,
    ended && task.state !== 'completed' && task.pullRequest !== null && `What was published stays in ${result(task)}.`,
    ended && notesList(task, NOTES_LIMIT),
    showSummary && paragraphs("The agent's last words:", quote(summary, SUMMARY_LIMIT)),
    attempts.length > 1 && attempts.map((attempt) => attemptLine(attempt, taskUrl)).join('\n'),
    `${facts}${task.baseBranch ? ` · Base: ${code(task.baseBranch)}` : ''} · Task: ${taskLink(task, taskUrl)}`,
  );
}

const headlines: Record<Outcome, (task: Task) => string> = {
  active: progress,
  done: (task) =>
    `**Done.** The change is in ${result(task)}. ` +
    (task.proof.status === 'passed' ? "The repository's checks passed." : 'It was not checked.'),
  answered: () => '**Answered.**',
  incomplete: (task) => `**Incomplete.** ${whyItEnded(task)} The partial work is in ${draft(task)}.`,
  checks_failed: (task) => `**The checks failed.** The change is in ${draft(task)}.`,
  no_changes: (task) =>
    paragraphs('**No changes.** The agent changed nothing, so there is no pull request.', startAgain(task)),
  failed: (task) =>
    paragraphs(
      `**Failed.** ${whyItEnded(task)}`,
      `${code(`pullwright task retry ${task.id}`, 400)} continues from any saved work. ${startAgain(task)}`,
    ),
  cancelled: (task) => paragraphs(`**Cancelled.** ${whyItEnded({ ...task, error: null })}`, startAgain(task)),
};

/** The steps of a run share one text: forges limit how often we may write. */
export function progress({ state, waitReason, resumesAt }: Task): string {
  if (state === 'queued') return '**Queued.** Pullwright starts on this when a worker is free.';
  if (state !== 'waiting') return '**Working.** Pullwright is working on this.';
  const until = resumesAt ? ` until ${formatTime(resumesAt)}` : '';
  const because = waitReason ? `, because ${waitDescriptions[waitReason]}` : '';
  return `**Waiting**${until}${because}. The work continues by itself.`;
}

function result({ pullRequest, branch }: Task): string {
  return pullRequest ? `[pull request #${pullRequest.number}](${pullRequest.url})` : `the branch ${code(branch ?? '')}`;
}

const draft = (task: Task) => `${result(task)}${task.pullRequest ? ', as a draft' : ''}`;

function startAgain({ triggerLabel, terminalReason }: Task): string {
  if (triggerLabel === null) return '';
  if (terminalReason === 'cancelled_label_removed') return `To start afresh, apply ${code(triggerLabel)} again.`;
  const reopen = terminalReason === 'cancelled_issue_closed' ? 'reopen the issue, ' : '';
  return `To start afresh, ${reopen}remove ${code(triggerLabel)} and apply it again.`;
}

export function attemptLine(attempt: Task, taskUrl: TaskUrl): string {
  const outcome = outcomeOf(attempt);
  const lead = `- Attempt ${attempt.attemptNumber}, ${taskLink(attempt, taskUrl)}`;
  if (outcome === 'active') return `${lead}: under way.`;
  const ending = attempt.replacedByTaskId ? 'replaced' : outcome.replace('_', ' ');
  return `${lead}: ${ending}, cost ${formatCost(attempt)}. ${whyItEnded(attempt)}`.trimEnd();
}
