import { z } from 'zod';
import { PullwrightError } from '../../../contract/index.js';
import type { Loop } from '../input.js';

const MAX_PAUSE_MS = 60 * 60_000;
const unitMs: Record<string, number> = { m: 60_000, h: MAX_PAUSE_MS };

const oneToTen = (form: RegExp) => z.string().regex(form).transform(Number).pipe(z.number().min(1).max(10));

const optionsSchema = z.strictObject({
  goal: oneToTen(/^\d+(\.\d+)?$/).default(8),
  max: oneToTen(/^\d+$/).default(3),
  pause: z
    .string()
    .toLowerCase()
    .regex(/^\d+[smh]?$/)
    .transform((text) => Number.parseInt(text, 10) * (unitMs[text.slice(-1)] ?? 1000))
    .pipe(z.number().max(MAX_PAUSE_MS))
    .default(0),
  model: z.string().min(1).optional(),
});

/** The words after `/ultrafix`. Throws `invalid_input`, naming the first that is wrong. */
export function readLoopOptions(text: string): { loop: Loop; model?: string } {
  const given = new Map<string, string>();
  for (const word of text.replace(/ ?= ?/g, '=').match(/[^\s,]+/g) ?? []) {
    const [, typed = '', value = ''] = /^([a-z]+)=(.*)$/i.exec(word) ?? [];
    const key = typed.toLowerCase();
    if (given.has(key)) throw new PullwrightError('invalid_input', `"${key}" is given twice.`);
    if (!optionsSchema.safeParse({ [key]: value }).success) {
      throw new PullwrightError('invalid_input', `"${word}" is not a valid option.`);
    }
    given.set(key, value);
  }
  const { goal, max, pause, model } = optionsSchema.parse(Object.fromEntries(given));
  return { loop: { goal, max, pauseMs: pause, fixes: 0 }, model };
}
