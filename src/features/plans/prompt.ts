import { MAX_PLAN_ISSUES, type PlanDetail } from '../../contract/index.js';
import { paragraphs } from '../../platform/markdown/index.js';

const MESSAGES_SHOWN = 20;

const EXAMPLE = {
  reply: 'A few sentences for the person who asked: what you decided or changed, and what you assumed.',
  title: 'A short name for the plan',
  issues: [
    {
      key: 'a-short-unique-name',
      title: 'One line',
      body: 'Markdown: what to do and why, with the files concerned.',
      acceptanceCriteria: ['One line that a reviewer can check'],
      dependsOn: ['the key of each issue that must be merged first'],
    },
  ],
};

export function plannerPrompt({ description, title, issues, messages }: PlanDetail): string {
  const draft = issues.map(({ key, title, body, acceptanceCriteria, dependsOn }) => ({
    key,
    title,
    body,
    acceptanceCriteria,
    dependsOn,
  }));
  const chat = messages
    .slice(-MESSAGES_SHOWN)
    .map(({ role, text }) => `### ${role === 'user' ? 'The user' : 'You'}\n\n${text}`);
  return paragraphs(
    'Plan this work as a list of issues. Read the repository first, and implement nothing.',
    description,
    draft.length > 0 &&
      paragraphs(
        '## The current draft',
        'The user may have edited it. Keep its keys, its order and its words wherever no change is asked for.',
        JSON.stringify({ title, issues: draft }),
      ),
    chat.length > 0 && paragraphs('## The conversation so far: answer its last message', ...chat),
    '## What makes a good plan',
    'Each issue becomes one pull request, by an agent that sees only that issue and the repository. So each must ' +
      'stand by itself, be small enough to review, and leave the checks passing. Issues without a dependency between ' +
      `them run at the same time; add one where two would change the same lines. Use as few as the work needs, and at most ${MAX_PLAN_ISSUES}.`,
    '## Your answer',
    `Your final message must be one JSON object of this form, of under 60,000 characters: ${JSON.stringify(EXAMPLE)}`,
    draft.length > 0 && 'Give the whole list of issues, or leave "issues" out if you only answer a question.',
  );
}
