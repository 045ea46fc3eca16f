import { isAbsolute } from 'node:path';
import { z } from 'zod';

/** An environment variable, declared once, beside the code that uses it. The reference page is made from these. */
export interface Variable<Value> {
  description: string;
  /** Completes "it must be …". */
  expected: string;
  defaultText: string | undefined;
  secret: boolean;
  /** What to redact, where that is not the whole value. */
  secretPart?(text: string): string | undefined;
  schema: z.ZodType<Value>;
}
export type Variables = Record<string, Variable<unknown>>;
export type ValuesOf<Declared extends Variables> = {
  [Name in keyof Declared]: Declared[Name] extends Variable<infer Value> ? Value : never;
};

/** Timers overflow past this many milliseconds, and then fire at once. */
export const MAX_TIMER_MS = 2 ** 31 - 1;

function custom<Value>(description: string, expected: string, schema: z.ZodType<Value>, defaultText?: string) {
  const withDefault = z.preprocess((text) => text ?? defaultText, schema);
  return { description, expected, defaultText, secret: false, schema: withDefault } satisfies Variable<Value>;
}

function integer(description: string, fallback: number, min = 0, max = Number.MAX_SAFE_INTEGER): Variable<number> {
  const range = max === Number.MAX_SAFE_INTEGER ? `of at least ${min}` : `from ${min} to ${max}`;
  return custom(description, `a whole number ${range}`, z.coerce.number().int().min(min).max(max), String(fallback));
}

const lowerCase = (text: unknown) => String(text).toLowerCase();
const splitList = (text: string | undefined) => text?.split(/\s*[,\n]\s*/).filter(Boolean) ?? [];

export const variable = {
  custom,
  integer,
  text: (description: string, fallback: string) => custom(description, 'text', z.string(), fallback),
  optional: (description: string) => custom(description, 'text', z.string().optional()),
  secret: (description: string): Variable<string | undefined> => ({
    ...custom(description, 'text', z.string().optional()),
    secret: true,
  }),
  /** An address that may hold a password. */
  connection: (description: string, expected: string, schema: z.ZodType<string>): Variable<string | undefined> => ({
    ...custom(description, expected, schema.optional()),
    secret: true,
    // With its user and host, so that a password such as "postgres" does not hold back every change that says it.
    secretPart: (text) => /\/\/([^/@]*:[^/]+@[^/:]+)/.exec(text)?.[1],
  }),
  milliseconds: (description: string, fallback: number, min = 1) => integer(description, fallback, min, MAX_TIMER_MS),
  amount: (description: string, fallback: number) =>
    custom(description, 'a number of at least 0', z.coerce.number().min(0), String(fallback)),
  flag: (description: string, fallback: boolean) =>
    custom(description, 'true or false', z.stringbool(), String(fallback)),
  choice: <const Choice extends string>(description: string, choices: readonly Choice[], fallback: NoInfer<Choice>) =>
    custom<Choice>(description, `one of ${choices.join(', ')}`, z.preprocess(lowerCase, z.enum(choices)), fallback),
  list: (description: string, fallback?: string) =>
    custom(description, 'a list separated by commas', z.string().optional().transform(splitList), fallback),
  path: (description: string) =>
    custom(description, 'an absolute path (~ and $HOME are not expanded)', z.string().refine(isAbsolute).optional()),
  url: (description: string, fallback?: string) =>
    custom(description, 'an http or https address', z.url({ protocol: /^https?$/ }).optional(), fallback),
};
