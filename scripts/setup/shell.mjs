import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('../..', import.meta.url));
export const isRoot = process.getuid?.() === 0;

export class SetupError extends Error {}

export function say(message) {
  process.stderr.write(`setup: ${message}\n`);
}

export function hasProgram(name) {
  const folders = [...(process.env.PATH ?? '').split(delimiter), '/usr/sbin', '/sbin'];
  return folders.some((folder) => folder && existsSync(join(folder, name)));
}

/** Whether it succeeded. All that it prints goes to standard error, which leaves standard output to the product. */
export function run([program, ...args], { cwd = root, env = {}, quiet = false } = {}) {
  const stdio = quiet ? 'ignore' : ['inherit', 2, 2];
  return spawnSync(program, args, { cwd, env: { ...process.env, ...env }, stdio }).status === 0;
}

const notePath = (name) => join(root, '.cache/setup', name);

/** What an earlier set-up of this checkout noted, or an empty text. */
export function readNote(name) {
  return existsSync(notePath(name)) ? readFileSync(notePath(name), 'utf8') : '';
}

export function writeNote(name, text) {
  mkdirSync(dirname(notePath(name)), { recursive: true });
  writeFileSync(notePath(name), text);
}
