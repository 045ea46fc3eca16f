import type { ForgeRepository } from '../../adapters/forges/index.js';
import {
  hasCode,
  hasNewFailure,
  isReady,
  issueNumberOf,
  issueReference,
  PullwrightError,
} from '../../contract/index.js';
import {
  notesList,
  proofSection,
  publicView,
  readProposal,
  runFacts,
  type TaskUrl,
  TITLE_LIMIT,
  taskLink,
  whyItEnded,
} from '../../engine/reports/index.js';
import type { Task } from '../../engine/tasks/index.js';
import {
  cutLines,
  paragraphs,
  plainLine,
  quote,
  replaceSection,
  section,
  visibleText,
} from '../../platform/markdown/index.js';
import type { Redactor } from '../../platform/secrets/index.js';

const NOTES_LIMIT = 8000;

/** Opens the pull request of a task's branch, or brings it up to date. Null where there are none, or no commit. */
export async function openPullRequest(
  { redactor, taskUrl }: { redactor: Redactor; taskUrl: TaskUrl },
  forge: ForgeRepository,
  task: Task,
  appendix: string | null,
  issueUrl: string | null = null,
): Promise<Task['pullRequest']> {
  const { commit, branch, baseBranch } = task;
  const { pullRequests } = forge;
  if (!commit || !branch || !baseBranch || !pullRequests) return null;
  const shown = publicView(task, redactor);
  const proposal = readProposal(shown.summary);
  // A template's comments are for whoever fills it in. Taking one out can join two halves of a secret.
  const summary = redactor.redact(await visibleText(proposal.summary));
  const { number, url } = await pullRequests
    .ensure({
      headBranch: branch,
      baseBranch,
      title: proposal.title ?? pullRequestTitle(shown),
      body: pullRequestBody({ ...shown, summary }, taskUrl, pullRequests.maxBodyLength, appendix, issueUrl),
      draft: !isReady(task),
    })
    .catch(async (error) => {
      // Forges answer for a missing base as they do for a token that cannot see the repository.
      if (!hasCode(error, 'forge_not_found', 'forge_rejected') || (await forge.branchExists(baseBranch))) throw error;
      const remedy = `The work is on ${branch}; restore the base and retry the task, or open a pull request yourself`;
      throw new PullwrightError('unknown_branch', `The base branch ${baseBranch} was deleted. ${remedy}.`);
    });
  return { number, url };
}

/** Brings the proof up to date. The rest stays as people have left it meanwhile, the draft state included. */
export async function updateProof({ pullRequests }: ForgeRepository, number: number, shown: Task) {
  const pull = await pullRequests?.get(number);
  if (!pullRequests || pull?.state !== 'open') return;
  const { headBranch, baseBranch, title, draft } = pull;
  const room = pullRequests.maxBodyLength - replaceSection(pull.body, 'proof', ' ').length;
  const body = replaceSection(
    pull.body,
    'proof',
    proofSection(shown, Math.min(room, Math.floor(pullRequests.maxBodyLength / 2))),
  );
  if (body !== pull.body) await pullRequests.ensure({ headBranch, baseBranch, title, body, draft });
}

export function pullRequestTitle({ issueKey, model, agent, title }: Task): string {
  const prefix = issueKey === null ? '' : `[${issueKey} by ${model ?? agent ?? 'Pullwright'}] `;
  return plainLine(prefix + title, TITLE_LIMIT) || 'Change by Pullwright';
}

/** What the service knows always fits; the agent's words get the room that is left. */
export function pullRequestBody(
  task: Task,
  taskUrl: TaskUrl,
  limit: number,
  appendix: string | null = null,
  issueUrl: string | null = null,
): string {
  // The forge links only its own issues.
  const link = issueUrl && issueNumberOf(task.issueKey) === null ? ` ([open the issue](<${issueUrl}>))` : '';
  const whyDraft = paragraphs(
    task.incomplete && incompleteNotice(task),
    hasNewFailure(task.proof) && "**This is a draft because the repository's checks failed.**",
  );
  const head = paragraphs(
    task.issueKey !== null && `${task.incomplete ? 'Part of' : 'Closes'} ${issueReference(task.issueKey)}${link}`,
    section('draft', whyDraft),
    cutLines(notesList(task, NOTES_LIMIT), 2 * NOTES_LIMIT),
  );
  const foot = paragraphs(
    section('proof', proofSection(task, Math.floor(limit / 2))),
    appendix,
    '---',
    `${runFacts(task)} · Task: ${taskLink(task, taskUrl)}`,
  );
  const heading = task.incomplete ? "## The agent's last summary" : "## The agent's summary";
  const body = (words: string) => paragraphs(head, section('summary', paragraphs(heading, words)), foot);
  return body(task.summary?.trim() ? quote(task.summary, limit - body(' ').length) : 'The agent left none.');
}

function incompleteNotice(task: Task): string {
  return paragraphs(
    `**This is a draft because the work is incomplete.** ${whyItEnded(task)}`,
    '**What remains:** whatever the request asks that the summary below does not report as done. ' +
      (task.terminalReason ? 'The agent was stopped mid-way, so files may be half edited. ' : '') +
      'Comment `/retry` to have it go on from here.',
  );
}
