import { posix } from 'node:path';
import { z } from 'zod';
import { allowlistEntryProblem } from '../../adapters/gateway/index.js';

export const MAX_COMMAND_MS = 600_000;
export const DEFAULT_CHECK_TIMEOUT_MS = 3_600_000;
const MAX_CHECK_TIMEOUT_MS = 24 * 3_600_000;
const MAX_VARIABLES = 200;

// Each error completes the sentence "<key> …".
const must = (be: string) => ({ error: `must be ${be}` });

const section = <Shape extends z.ZodRawShape>(shape: Shape) =>
  z.strictObject(shape, must('a mapping of keys')).nullish();

const list = <Item extends z.ZodType>(item: Item, of: string, most: number) =>
  z
    .array(item, must(`a list of ${of}, each on a line that starts with "- "`))
    .max(most, must(`a list of at most ${most} ${of}`))
    .nullish();

function choice<const Choice extends string>(...choices: Choice[]) {
  const lowerCase = (value: unknown) => (typeof value === 'string' ? value.trim().toLowerCase() : value);
  return z.preprocess(lowerCase, z.enum(choices, must(`one of ${choices.join(', ')}`))).nullish();
}

function integer(min: number, max: number) {
  const error = must(`a whole number from ${min} to ${max}`);
  return z.int(error).min(min, error).max(max, error).nullish();
}

const flag = z.union([z.boolean(), z.stringbool()], must('true or false')).nullish();

/** YAML reads the programs `true` and `false` as flags. */
const shellText = z.union(
  [z.string(), z.boolean().transform(String)],
  must('shell text; quote it if it contains ": "'),
);
const commands = list(
  shellText.refine((text) => text.trim() !== '', must('a command, not empty')),
  'commands',
  100,
);

const leavesRepository = (path: string) => path.split('/').includes('..');
const globs = list(
  z
    .string(must('a path or glob, in quotes'))
    .trim()
    .max(500, must('at most 500 characters long'))
    .refine((glob) => /[^./]/.test(glob) && !leavesRepository(glob), must('a path or glob inside the repository'))
    .refine((glob) => !glob.startsWith('!'), must('a path or glob without a leading "!"')),
  'globs',
  500,
);

const host = z
  .string(must('a host name'))
  .trim()
  .superRefine((entry, context) => {
    const problem = allowlistEntryProblem(entry);
    if (problem) context.addIssue(`is wrong: ${problem}`);
  });

const relativePath = z
  .string(must("a file's path"))
  .trim()
  .refine(
    (path) => !posix.isAbsolute(path) && !leavesRepository(path) && !/\p{Cc}/u.test(path),
    must('the relative path of a file inside the repository'),
  );

const variables = z
  .record(
    z.string().regex(/^[A-Za-z_]\w*$/),
    z.string(must('text, a number, true or false')).refine((value) => !value.includes('\0'), must('text without NUL')),
    {
      error: ({ code }) =>
        code === 'invalid_key'
          ? "is not a variable's name; use letters, digits and _, and no digit first"
          : 'must be a mapping of names to values, such as {NODE_ENV: test}',
    },
  )
  .refine((all) => Object.keys(all).length <= MAX_VARIABLES, must(`at most ${MAX_VARIABLES} variables`))
  .nullish();

const amount = must('an amount of US dollars, such as 5 or 2.50');

export const workflowSchema = section({
  hooks: section({
    after_create: shellText.nullish(),
    before_run: shellText.nullish(),
    after_run: shellText.nullish(),
    before_remove: shellText.nullish(),
    timeout_ms: integer(1, MAX_COMMAND_MS),
  }),
  instructions: relativePath.nullish(),
  validation: commands,
  test_reports: globs,
  env: variables,
  lfs: globs,
  sign_off: flag,
  format: commands,
  fix_ci: flag,
  update_branch: flag,
  network: section({ mode: choice('open', 'restricted'), allow: list(host, 'hosts', 500) }),
  limits: section({
    max_parallel_tasks: integer(1, 10_000),
    max_cost_usd: z.number(amount).min(0, amount).nullish(),
    max_repair_rounds: integer(0, 100),
    check_timeout_ms: integer(1, MAX_CHECK_TIMEOUT_MS),
  }),
  protected_paths: globs,
  auto_merge: section({ enabled: flag, method: choice('merge', 'squash', 'rebase'), protected_paths: globs }),
  previews: section({
    types: list(choice('image', 'video'), 'kinds of file', 2),
    instructions: z.string(must('text')).max(8000, must('at most 8000 characters long')).nullish(),
  }),
});

export type WorkflowFile = NonNullable<z.infer<typeof workflowSchema>>;

/** The keys of the section at this path. */
export function knownKeys(path: PropertyKey[]): string[] {
  let shape: z.core.$ZodShape = workflowSchema.unwrap().unwrap().shape;
  for (const key of path) shape = (shape[String(key)] as ReturnType<typeof section>).unwrap().unwrap().shape;
  return Object.keys(shape);
}
