import { execFile } from 'node:child_process';
import { accessSync, constants, realpathSync, statSync } from 'node:fs';
import { isAbsolute, join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { PullwrightError } from '../../contract/index.js';
import type { Environment } from '../../platform/config/index.js';

const SYSTEM_PATH = ['/usr/local/sbin', '/usr/local/bin', '/usr/sbin', '/usr/bin', '/sbin', '/bin'];

/** The service's PATH, then the system's folders. Relative entries mean nothing in another working directory. */
export function searchPath(environment: Environment): string[] {
  const entries = (environment.raw.PATH ?? '').split(':').filter(isAbsolute);
  return [...new Set([...entries.map((entry) => resolve(entry)), ...SYSTEM_PATH])];
}

export function findProgram(program: string, folders: string[]): string | undefined {
  const candidates = isAbsolute(program) ? [program] : folders.map((folder) => join(folder, program));
  return candidates.find((path) => {
    try {
      accessSync(path, constants.X_OK);
      return statSync(path).isFile();
    } catch {
      return false;
    }
  });
}

/** Undefined for what is missing or out of reach. */
export function realPath(path: string): string | undefined {
  try {
    return realpathSync.native(path);
  } catch {
    return undefined;
  }
}

export function isWithin(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder === '/' ? '/' : `${folder}/`);
}

/** The absolute path of one of util-linux's tools. */
export function systemTool(name: string): string {
  const path = findProgram(name, ['/usr/bin', '/bin']);
  if (path) return path;
  throw new PullwrightError('sandbox_unavailable', `The sandbox needs ${name}; install util-linux.`);
}

interface ToolOptions {
  env?: Record<string, string>;
  input?: string;
  uid?: number;
  gid?: number;
}

/** Runs a program with none of the service's variables, and gives what it printed. */
export async function runTool(program: string, args: string[], { env, input, uid, gid }: ToolOptions = {}) {
  const options = { env: { PATH: SYSTEM_PATH.join(':'), ...env }, cwd: '/', timeout: 120_000, uid, gid };
  const running = promisify(execFile)(program, args, options);
  running.child.stdin?.on('error', () => {}).end(input);
  return (await running).stdout;
}

export function pickVariables(environment: Environment, names: string[]): Record<string, string> {
  return Object.fromEntries(names.flatMap((name) => (environment.raw[name] ? [[name, environment.raw[name]]] : [])));
}

/** What a tool printed, made fit for the middle of a sentence. */
export function lastWords(output: string): string {
  const lines = output.split('\n').filter((line) => line.trim() && !/^(See|Run) 'docker/.test(line));
  return lines.at(-1)?.trim().replace(/\.$/, '').slice(0, 400) ?? 'it printed nothing';
}
