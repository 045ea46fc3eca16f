import { type ForgeSubject, parseSubject } from '../outbox/index.js';
import { type CommandName, commandNames } from './reading.js';

/** Each command's form, and what it does. */
const usages: Record<CommandName, [form: string, effect: string]> = {
  review: ['/review [model…]', 'reviews the change, once for each model, and changes nothing'],
  fix: ['/fix [instructions]', 'fixes what the reviews found'],
  ultrafix: [
    '/ultrafix [goal=8] [max=3] [pause=0] [model=name]',
    'reviews and fixes in turn, until the score reaches `goal` (1 to 10) or after `max` fixes (1 to 10); `pause` is the wait after each fix, as in `90`, `90s` or `5m`, up to an hour',
  ],
  merge: [
    '/merge',
    'merges the base into this branch, and resolves any conflicts (on GitLab, mention me before it, or GitLab merges the request)',
  ],
  switch: ['/switch model [instructions]', 'uses that model for all later work on this pull request'],
  use: ['/use model instructions', 'uses that model for these instructions only'],
  stop: ['/stop', 'cancels the work that is running or queued here'],
  retry: ['/retry [instructions]', 'continues work that failed, was stopped or is incomplete'],
  remember: ['/remember [paths=GLOB,GLOB] rule', 'keeps a note for every later task and review'],
  accept: ['/accept number', 'makes a lesson that the agent proposed a note'],
  forget: ['/forget number', 'removes a note, or turns a lesson down'],
  help: ['/help', 'shows this list'],
};

const ON_ISSUES: CommandName[] = ['stop', 'retry', 'remember', 'accept', 'forget', 'help'];
const isIssue = (subject: ForgeSubject) => 'issueKey' in parseSubject(subject);

export const usageLine = (name: CommandName) => `\`${usages[name][0]}\` ${usages[name][1]}.`;

export const commandList = (subject: ForgeSubject) =>
  (isIssue(subject) ? ON_ISSUES : commandNames).map((name) => `- ${usageLine(name)}`).join('\n');

export const helpOpening = (subject: ForgeSubject) =>
  `Mention \`@pullwright\` with a request or a question. ${
    isIssue(subject)
      ? 'While work is under way or waits for an answer, any comment of a maintainer reaches the agent.'
      : "On Pullwright's own pull request, or one with a trigger label, any comment of a maintainer does."
  } A command starts a line:`;
