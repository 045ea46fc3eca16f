import type { Task } from '../../tasks/index.js';
import { notesList, runFacts, type TaskUrl, taskLink, whyItEnded } from '../shared/format.js';
import { code, cut, paragraphs, plainLine, quote } from '../shared/markdown.js';
import { proofSection } from '../shared/proof.js';

/** Forges take 255 characters, and Gitea marks a draft with a prefix. */
const TITLE_LIMIT = 240;
const NOTES_LIMIT = 8000;

export function isDraft(task: Task): boolean {
  return task.incomplete || task.proof.status === 'failed';
}

export function pullRequestTitle({ issueNumber, model, agent, title }: Task): string {
  const prefix = issueNumber === null ? '' : `[${issueNumber} by ${model ?? agent ?? 'Pullwright'}] `;
  return plainLine(prefix + title, TITLE_LIMIT) || 'Change by Pullwright';
}

/** What the service knows always fits; the agent's words get the room that is left. */
export function pullRequestBody(task: Task, taskUrl: TaskUrl, limit: number): string {
  const head = paragraphs(
    task.issueNumber !== null && `${task.incomplete ? 'Part of' : 'Closes'} #${task.issueNumber}`,
    task.incomplete && incompleteNotice(task),
    task.proof.status === 'failed' && "**This is a draft because the repository's checks failed.**",
    cut(notesList(task, NOTES_LIMIT), NOTES_LIMIT),
    task.incomplete ? "## The agent's last summary" : "## The agent's summary",
  );
  const foot = paragraphs(
    proofSection(task.proof, Math.floor(limit / 2)),
    '---',
    `${runFacts(task)} · Task: ${taskLink(task, taskUrl)}`,
  );
  const room = limit - paragraphs(head, ' ', foot).length;
  return paragraphs(head, task.summary?.trim() ? quote(task.summary, room) : 'The agent left none.', foot);
}

function incompleteNotice(task: Task): string {
  return paragraphs(
    `**This is a draft because the work is incomplete.** ${whyItEnded(task)}`,
    '**What remains:** whatever the request asks that the summary below does not report as done. The agent was ' +
      `stopped mid-way, so files may be half edited. ${code(`pullwright task retry ${task.id}`, 400)} continues from here.`,
  );
}
