import { AUTOMATION_LIMITS, type AutomationDefinition } from '../../contract/index.js';
import { cut, fenced, paragraphs } from '../../platform/markdown/index.js';
import { OWN_SERVER } from './own-tools.js';

type Reports = { at: string; text: string }[];

const MAX_EARLIER_REPORT = 20_000;

export function reportPrompt({ prompt, autonomy }: AutomationDefinition, earlier: Reports): string {
  return paragraphs(
    prompt,
    '## Your report',
    'This run only reports: change nothing, here or elsewhere. Your final message is the report, in Markdown.',
    autonomy !== 'dry_run' &&
      'A second run will act on it, by starting tasks or drafting plans and issues. End with the actions that you propose, each complete in itself, or say that none is needed.',
    ...earlier.map(({ at, text }) => `## The report of ${at}\n\n${fenced(cut(text, MAX_EARLIER_REPORT))}`),
  );
}

export function actionPrompt({ prompt }: AutomationDefinition, repository: string, reports: Reports): string {
  return paragraphs(
    `Carry out the actions that the report below proposes for ${repository}, as far as the owner's request calls for them.`,
    `Act only through your MCP tools; those of \`${OWN_SERVER}\` start tasks and draft plans and issues, up to ${AUTOMATION_LIMITS.actions} changes in all. List the tasks and plans first, and repeat none that exists. End by saying what you did and what you left.`,
    "## The owner's request",
    prompt,
    '## The report',
    ...reports.map(({ text }) => fenced(text)),
  );
}
