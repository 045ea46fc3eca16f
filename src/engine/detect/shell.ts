import { posix } from 'node:path';
import { type AndOr, type Command, type PipelineNode, parse } from 'unbash';

/** Each is a program and its arguments, without quotes. */
export type Words = string[];

export interface Statement {
  text: string;
  commands: Words[];
}

/** These change the shell itself, so the lines after them cannot run alone. */
const STATEFUL = /^(cd|pushd|popd|export|source|\.|set|unset|shopt|trap|eval|exec|exit|ulimit|umask|alias|declare)$/;

/** Every simple command below a node of the syntax tree, in order. */
function commandsIn(node: unknown): Words[] {
  if (typeof node !== 'object' || node === null) return [];
  if ((node as Command).type !== 'Command') return Object.values(node).flatMap(commandsIn);
  const { name, args } = node as Command;
  const words = name ? [name, ...args] : [];
  const substituted = words.flatMap((word) => (word.type === 'Word' ? commandsIn(word.parts) : []));
  return [words.map((word) => (word.type === 'Word' ? word.value : word.text)), ...substituted];
}

export const commandsOf = (script: string): Words[] => commandsIn(parse(script).commands);

/**
 * The script's top-level commands, with `a && b` as two. `isFlat` says that each can run in a shell of its own.
 */
export function statementsOf(script: string): { statements: Statement[]; isFlat: boolean } {
  const parsed = parse(script);
  const statement = (node: { pos: number; end: number }) => ({
    text: script.slice(node.pos, node.end).trim(),
    commands: commandsIn(node),
  });
  const nodes = parsed.commands.flatMap(({ command }): readonly (AndOr | PipelineNode)[] =>
    command.type === 'AndOr' && !command.operators.includes('||') ? command.commands : [command],
  );
  const isFlat =
    !parsed.errors?.length &&
    !script.includes('<<') &&
    parsed.commands.every(({ background }) => !background) &&
    nodes.every((node) => ['Command', 'Pipeline', 'AndOr'].includes(node.type)) &&
    commandsIn(nodes).every(([program]) => program !== undefined && !STATEFUL.test(program));
  return { statements: (isFlat ? nodes : parsed.commands).map(statement), isFlat };
}

export const quoted = (text: string) => (/^[\w./:,+=@%-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`);

export const quotedPath = (path: string) => quoted(path.startsWith('-') ? `./${path}` : path);

/** Null for a folder outside the repository. */
export function folderIn(parent: string, folder: string): string | null {
  const path = posix.join(parent, folder).replace(/\/$/, '');
  return posix.isAbsolute(folder) || path.split('/')[0] === '..' ? null : path;
}

/** Shell text that runs the script in the folder, with the variables, and leaves its own shell as it was. */
export function placed(script: string, folder: string, env: Record<string, string> = {}): string {
  const variables = Object.entries(env).map(([name, value]) => `${name}=${variableValue(value)}`);
  const { statements, isFlat } = statementsOf(script);
  const isSimple = isFlat && statements.length === 1 && statements[0]?.commands.length === 1;
  const takesPrefix = isSimple && !/^!|\$/.test(script);
  const lines = [
    ...(folder === '.' ? [] : [`cd ${quotedPath(folder)}`]),
    ...(takesPrefix || variables.length === 0 ? [] : [`export ${variables.join(' ')}`]),
    takesPrefix ? [...variables, script].join(' ') : script,
  ];
  if (lines.length === 1 && isFlat) return lines.join('');
  return isSimple || !/[\n;#|]/.test(script) ? `(${lines.join(' && ')})` : `(\n${lines.join('\n')}\n)`;
}

/** A value is literal, but for the workspace's path. */
function variableValue(value: string): string {
  const pieces = value.split('$PROPR_WORKSPACE');
  return pieces.map((piece) => (piece || pieces.length === 1 ? quoted(piece) : '')).join('"$PROPR_WORKSPACE"');
}
