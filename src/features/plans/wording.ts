import { type DraftIssue, issueReference } from '../../contract/index.js';
import { TITLE_LIMIT } from '../../engine/reports/index.js';
import { defuse, inline, paragraphs, plainLine } from '../../platform/markdown/index.js';
import type { IssueInput } from '../issues/index.js';

/** A model wrote the text, so on the forge it pings and hides nothing. The implementing agent gets it as approved. */
export function wordIssue(
  { title, body, acceptanceCriteria }: DraftIssue,
  { planTitle, needs }: { planTitle: string; needs: string[] },
) {
  const text = paragraphs(body, '## Acceptance criteria', acceptanceCriteria.map((line) => `- [ ] ${line}`).join('\n'));
  const input: IssueInput = { request: text };
  const after = needs.length > 0 ? ` It waits for ${needs.map(issueReference).join(', ')}.` : '';
  return {
    title: plainLine(title, TITLE_LIMIT) || 'Planned work',
    body: paragraphs(`Part of the plan “${inline(planTitle)}”.${after}`, defuse(text)),
    input,
  };
}
