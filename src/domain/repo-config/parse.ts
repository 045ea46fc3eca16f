import { closest } from 'fastest-levenshtein';
import { type Document, isMap, isNode, isScalar, isSeq, Lexer, Parser, parseDocument, visit } from 'yaml';
import type { z } from 'zod';
import { invalidFile, WORKFLOW_FILE } from './files.js';
import { knownKeys, type WorkflowFile, workflowSchema } from './schema.js';
import { misreadShellText } from './shell-text.js';

const DEEPEST_NESTING = 20;

export interface ParsedWorkflow {
  file: WorkflowFile;
  lineOf(...path: PropertyKey[]): number;
}

export function parseWorkflow(text: string): ParsedWorkflow {
  const refuse = (offset: number, problem: string) => invalidFile(WORKFLOW_FILE, problem, lineAt(text, offset));
  const tooDeep = findDeepNesting(text);
  if (tooDeep !== null) throw refuse(tooDeep, `it is nested more than ${DEEPEST_NESTING} levels deep; flatten it`);

  // The library's own check for duplicates takes quadratic time.
  const document = parseDocument(text, { uniqueKeys: false, stringKeys: true, prettyErrors: false });
  const fault = findFault(document) ?? findMisreadCommand(document, text);
  if (fault) throw refuse(fault.offset, fault.problem);

  keepVariablesAsWritten(document);
  const parsed = workflowSchema.safeParse(document.toJS());
  if (parsed.success) return { file: parsed.data ?? {}, lineOf: (...path) => lineAt(text, offsetOf(document, path)) };
  const { path, problem } = describe(parsed.error.issues[0] as z.core.$ZodIssue);
  throw refuse(offsetOf(document, path), problem);
}

function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split('\n').length;
}

/** Runs before the document is built, which recurses. */
function findDeepNesting(text: string): number | null {
  const parser = new Parser();
  for (const lexeme of new Lexer().lex(text)) {
    Array.from(parser.next(lexeme));
    if (parser.stack.length > DEEPEST_NESTING) return parser.offset - 1;
  }
  return null;
}

interface Fault {
  offset: number;
  problem: string;
}

function findFault(document: Document): Fault | undefined {
  // A warning is an unknown tag: `! grep x` would silently lose its `!`.
  const [error] = [...document.errors, ...document.warnings];
  if (error?.code === 'MULTIPLE_DOCS') return { offset: error.pos[0], problem: 'a second document starts; remove it' };
  if (error) return { offset: error.pos[0], problem: `this is not valid YAML (${error.message.slice(0, 200)})` };

  const faults: Fault[] = [];
  const report = (node: unknown, problem: string) => faults.push({ offset: startOf(node), problem });
  visit(document, {
    Alias: (_key, alias) => void report(alias, 'YAML aliases are not allowed; write the value out, or quote it'),
    Scalar(_key, scalar) {
      if (scalar.tag === '!') report(scalar, 'YAML drops a leading "!"; put the whole value in quotes');
    },
    Map(_key, map) {
      const seen = new Set<string>();
      for (const { key } of map.items) {
        if (seen.has(String(key))) report(key, `the key ${quote(String(key))} is a duplicate; keep one`);
        seen.add(String(key));
      }
    },
  });
  return faults[0];
}

function findMisreadCommand(document: Document, text: string): Fault | undefined {
  const hooks = ['after_create', 'before_run', 'after_run', 'before_remove'].map((name) => ['hooks', name]);
  const listed = ['validation', 'format'].flatMap((key) => {
    const list = document.get(key, true);
    return isSeq(list) ? list.items.map((_item, index) => [key, index]) : [];
  });
  for (const path of [...hooks, ...listed]) {
    const node = document.getIn(path, true);
    const problem = isScalar(node) && node.value !== null && misreadShellText(node, text);
    if (problem) return { offset: startOf(node), problem: `${nameOf(path)} ${problem}` };
  }
  return undefined;
}

/** As numbers, `1.10` and `007` would lose digits. */
function keepVariablesAsWritten(document: Document): void {
  const variables = document.get('env', true);
  if (!isMap(variables)) return;
  for (const { value } of variables.items) if (isScalar(value)) value.value = value.source;
}

function describe(issue: z.core.$ZodIssue): { path: PropertyKey[]; problem: string } {
  if (issue.code !== 'unrecognized_keys') {
    return { path: issue.path, problem: `${nameOf(issue.path) || 'the file'} ${issue.message}` };
  }
  const [key = ''] = issue.keys;
  const nearest = closest(key.slice(0, 100).toLowerCase(), knownKeys(issue.path));
  const path = [...issue.path, key];
  return {
    path,
    problem: `unknown key ${quote(nameOf(path))}; the nearest known key is ${quote(nameOf([...issue.path, nearest]))}`,
  };
}

const quote = (text: string) => JSON.stringify(text.slice(0, 100));
const startOf = (node: unknown) => (isNode(node) && node.range?.[0]) || 0;

function nameOf(path: PropertyKey[]): string {
  const parts = path.map((key) => (typeof key === 'number' ? ` (item ${key + 1})` : `.${String(key)}`));
  return parts.join('').slice(1);
}

/** Where the last key or item of the path is written. */
function offsetOf(document: Document, path: PropertyKey[]): number {
  const parent = document.getIn(path.slice(0, -1), true);
  const last = path.at(-1);
  if (isSeq(parent) && typeof last === 'number') return startOf(parent.items[last]);
  if (isMap(parent)) return startOf(parent.items.find(({ key }) => String(key) === last)?.key);
  return startOf(parent);
}
