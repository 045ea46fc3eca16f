import { z } from 'zod';
import { unusableAnswer } from '../pipeline/index.js';

export const MAX_SCORE = 10;
const MAX_FINDINGS = 50;

const findingSchema = z.object({
  path: z.string().trim().min(1),
  /** In the file after the change; null for the file as a whole. */
  line: z.int().positive().nullable().default(null),
  severity: z
    .string()
    .toLowerCase()
    .pipe(z.enum(['blocker', 'major', 'minor'])),
  message: z.string().trim().min(1),
});

const reviewSchema = z.object({
  score: z.number().min(0).max(MAX_SCORE),
  summary: z.string().trim().min(1),
  findings: z.array(findingSchema).max(MAX_FINDINGS),
});

export type ReviewAnswer = z.infer<typeof reviewSchema>;

/** Models put words around their JSON. A string in JSON holds no line break, so no fence line can be inside it. */
function lastJsonObject(answer: string): unknown {
  const outermost = (text: string) => text.slice(text.indexOf('{'), text.lastIndexOf('}') + 1);
  for (const part of answer.split(/^[ \t]*```.*$/m).reverse()) {
    try {
      return JSON.parse(outermost(part));
    } catch {
      // Prose, or a piece of code: the review may stand before it.
    }
  }
  return undefined;
}

/** The review in an agent's final message, or null when it holds none. */
export function parseReview(answer: string | null): ReviewAnswer | null {
  return reviewSchema.safeParse(lastJsonObject(answer ?? '')).data ?? null;
}

/** For a job's `read`. */
export function readReview(answer: string): ReviewAnswer {
  const json = lastJsonObject(answer);
  if (json === undefined) throw unusableAnswer('It holds no valid JSON object.');
  const { data, error } = reviewSchema.safeParse(json);
  if (data) return data;
  const [issue] = error.issues;
  throw unusableAnswer(`Its JSON is wrong at "${issue?.path.join('.')}": ${issue?.message}.`);
}
