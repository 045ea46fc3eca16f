import { issueReference, outcomeOfChange } from '../../contract/index.js';
import { proofSection, readProposal } from '../../engine/reports/index.js';
import { openedPull, type Task } from '../../engine/tasks/index.js';
import { literal, paragraphs, quote, replaceSection } from '../../platform/markdown/index.js';
import { workOf } from './input.js';
import { wholeChange } from './verdict.js';

/** Room for the sections' marks, and for the lines that join them. */
const MARGIN = 500;
const MAX_CHANGES = 20;

export const ASK_FOR_SUMMARY = paragraphs(
  "## The pull request's description",
  'If you change files, also describe the whole pull request as it now stands, earlier commits included, in Markdown. ' +
    'Start that on a new line with <pr-summary> and end it with </pr-summary>. It replaces the earlier summary.',
);

const draftReasons = {
  incomplete: '**This is a draft because the work is incomplete.**',
  checks_failed: "**This is a draft because the repository's checks failed.**",
  done: null,
  needs_review: null,
};

/** The description, brought up to the last commit of `history`. What people wrote outside our sections stays. */
export function updatedDescription(body: string, history: Task[], limit: number): string {
  const change = wholeChange(history);
  if (!change) return body;
  const issueKey = history.findLast(openedPull)?.issueKey;
  const closing = change.incomplete ? 'Part of' : 'Closes';
  let kept = replaceSection(body, 'draft', '').replace(/^(?:Part of|Closes) (#?[\w-]+)/, (line, named) =>
    issueKey && named === issueReference(issueKey) ? `${closing} ${named}` : line,
  );
  const roomFor = (name: 'summary' | 'changes' | 'proof', share: number) =>
    Math.min(Math.floor(limit * share), limit - replaceSection(kept, name, '').length - MARGIN);

  const { pullSummary } = readProposal(change.summary);
  if (pullSummary) {
    kept = replaceSection(
      kept,
      'summary',
      paragraphs("## The agent's summary", quote(pullSummary, roomFor('summary', 1 / 4))),
    );
  }
  kept = replaceSection(kept, 'changes', laterChanges(history, roomFor('changes', 1 / 8)));
  const proof = paragraphs(proofSection(change, roomFor('proof', 1 / 2)), draftReasons[outcomeOfChange(change)]);
  return replaceSection(kept, 'proof', proof);
}

/** The commits that the summary does not cover, because their agents wrote no new one, or no agent ran. */
function laterChanges(history: Task[], limit: number): string {
  const pushed = history.filter(({ commit }) => commit !== null);
  const summarized = pushed.findLastIndex((task) => openedPull(task) || readProposal(task.summary).pullSummary);
  const later = pushed
    .slice(summarized + 1)
    .filter((task) => !['merge', 'update_branch'].includes(workOf(task)?.kind ?? ''))
    .slice(-MAX_CHANGES);
  const each = Math.floor(limit / later.length) - 200;
  if (later.length === 0 || each < 0) return '';
  const entries = later.map(({ commit, title, summary }) => {
    const words = readProposal(summary).summary;
    return paragraphs(`${commit}: ${literal(title, 60)}`, words !== '' && quote(words, each));
  });
  return paragraphs('## Changed since that summary', ...entries);
}
