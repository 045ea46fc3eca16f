import type { CommandName } from '../reading.js';

/** Each command's form, and what it does. */
export const usages: Record<CommandName, [form: string, effect: string]> = {
  review: ['/review [model…]', 'reviews the change, once for each model, and changes nothing'],
  fix: ['/fix [instructions]', 'fixes what the reviews found'],
  ultrafix: [
    '/ultrafix [goal=8] [max=3] [pause=0] [model=name]',
    'reviews and fixes in turn, until the score reaches `goal` (1 to 10) or after `max` fixes (1 to 10); `pause` is the wait after each fix, as in `90`, `90s` or `5m`, up to an hour',
  ],
  merge: ['/merge', 'merges the base into this branch, and resolves any conflicts'],
  switch: ['/switch model [instructions]', 'uses that model for all later work on this pull request'],
  use: ['/use model instructions', 'uses that model for these instructions only'],
  stop: ['/stop', 'cancels the work that is running or queued on this pull request'],
};

export const usageLine = ([form, effect]: [string, string]) => `\`${form}\` ${effect}.`;
