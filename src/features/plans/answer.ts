import { z } from 'zod';
import { draftSchema, messageOf, planTitleSchema } from '../../contract/index.js';
import { cut } from '../../platform/markdown/index.js';

const REPLY_LIMIT = 10_000;
const PROBLEMS_NAMED = 5;

const answerSchema = z.object({
  reply: z
    .string()
    .default('')
    .transform((reply) => cut(reply.replaceAll('\0', '').trim(), REPLY_LIMIT)),
  title: planTitleSchema.optional(),
  issues: draftSchema.optional(),
});

/** A JSON string holds no raw line end, so a fence at the start of a line is never inside the object. */
function jsonPart(text: string): string {
  const fenced = text.split(/^[ \t]{0,8}```.{0,20}\r?$/m).findLast((part) => part.trimStart().startsWith('{')) ?? text;
  const start = fenced.search(/^[ \t]{0,8}\{/m);
  return fenced.slice(start < 0 ? fenced.indexOf('{') : start, fenced.lastIndexOf('}') + 1);
}

export function readAnswer(
  text: string,
  hasDraft: boolean,
): { answer: z.infer<typeof answerSchema> } | { problem: string } {
  if (!text.includes('{')) return { problem: 'It holds no JSON object.' };
  let json: unknown;
  try {
    json = JSON.parse(jsonPart(text));
  } catch (error) {
    return { problem: `It is not valid JSON (${messageOf(error).replace(/[\s\p{Cc}]+/gu, ' ')}).` };
  }
  const { data: answer, error } = answerSchema.safeParse(json);
  if (error) {
    const problems = error.issues.slice(0, PROBLEMS_NAMED).map(({ path, message }) => `${path.join('.')}: ${message}`);
    return { problem: `${problems.join('; ')}.` };
  }
  return answer.issues || (hasDraft && answer.reply) ? { answer } : { problem: 'It has no "issues".' };
}
