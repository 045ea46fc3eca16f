import { data, Evaluator, Lexer, Parser } from '@actions/expressions';

export interface Contexts {
  matrix: Record<string, unknown>;
  env: Record<string, string>;
  inputs: Record<string, unknown>;
  event: 'pull_request' | 'push';
}

export const NAMES_SECRET = 'It names a secret.';
export const NEEDS_CI = 'It uses a value that only CI has.';

const EXPRESSION = /\$\{\{(.*?)\}\}/gs;
const CONTEXT_NAMES = [
  'github',
  'runner',
  'matrix',
  'env',
  'inputs',
  'needs',
  'steps',
  'vars',
  'secrets',
  'strategy',
  'job',
];
const SECRET = /\bsecrets\b\s*[.[)]|\bgithub\.token\b/i;
const ONLY_IN_CI = /(?<![\w.-])(github\.(?!workspace\b|event_name\b|action_path\b)|(needs|steps|vars|job)\.)/;

const FUNCTIONS = new Map(
  Object.entries({ success: true, always: true, failure: false, cancelled: false, hashfiles: true }).map(
    ([name, result]) => [name, { name, minArgs: 0, maxArgs: 255, call: () => new data.BooleanData(result) }],
  ),
);

/** Stands for an ordinary run: in the project's own repository, with no cache, and with all before it gone well. */
const ASSUMED: [RegExp, string][] = [
  [/\bgithub\.repository(_owner)?\s*==\s*'[^']*'/g, 'true'],
  [/\bgithub\.repository(_owner)?\s*!=\s*'[^']*'/g, 'false'],
  [/\b(needs|steps)\.[\w-]+\.outputs\.[\w-]*(cache-hit|skip)[\w-]*/g, "''"],
  [/\b(needs|steps)\.[\w-]+\.outputs\.[\w-]+/g, "'true'"],
  [/\b(needs|steps)\.[\w-]+\.(result|outcome|conclusion)/g, "'success'"],
];

function evaluate(expression: string, { event, ...contexts }: Contexts): data.ExpressionData {
  const github = {
    event_name: event,
    ref: event === 'push' ? 'refs/heads/change' : 'refs/pull/1/merge',
    workspace: '$PROPR_WORKSPACE',
    event: { action: 'opened', ...(event === 'pull_request' && { pull_request: { draft: false } }) },
  };
  const values = { github, runner: { os: 'Linux', arch: 'X64', temp: '/tmp' }, ...contexts };
  const tree = new Parser(new Lexer(expression).lex().tokens, CONTEXT_NAMES, [...FUNCTIONS.values()]).parse();
  const all = { ...Object.fromEntries(CONTEXT_NAMES.map((name) => [name, {}])), ...values };
  return new Evaluator(tree, JSON.parse(JSON.stringify(all), data.reviver), FUNCTIONS).evaluate();
}

/** Whether a job's or a step's `if` holds. One that cannot be evaluated does not. */
export function holds(condition: unknown, contexts: Contexts): boolean {
  if (condition === undefined || condition === null) return true;
  const bare = String(condition).replace(EXPRESSION, '($1)');
  const expression = ASSUMED.reduce((text, [pattern, value]) => text.replace(pattern, value), bare);
  try {
    return evaluate(`!!(${expression})`, contexts).coerceString() === 'true';
  } catch {
    return false;
  }
}

/** The text with its `${{ }}` filled in. With a `problem`, it is as written. */
export function interpolate(written: string, contexts: Contexts): { text: string; problem?: string } {
  const expressions = [...written.matchAll(EXPRESSION)].map(([, expression = '']) => expression);
  if (expressions.some((expression) => SECRET.test(expression))) return { text: written, problem: NAMES_SECRET };
  if (expressions.some((expression) => ONLY_IN_CI.test(expression))) return { text: written, problem: NEEDS_CI };
  try {
    return { text: written.replace(EXPRESSION, (_, expression) => evaluate(expression, contexts).coerceString()) };
  } catch {
    return { text: written, problem: NEEDS_CI };
  }
}
