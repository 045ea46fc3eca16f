import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import {
  chmodSync,
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  renameSync,
  statSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';

const run = promisify(execFile);

export function hasErrno(error: unknown, ...codes: string[]): boolean {
  return error instanceof Error && 'code' in error && codes.includes(String(error.code));
}

/** With its parents, and readable by the sandbox's user whatever our umask. */
export function makeDirectory(path: string): void {
  if (existsSync(path)) return;
  makeDirectory(dirname(path));
  mkdirSync(path, { recursive: true });
  chmodSync(path, 0o755);
}

export function writeFiles(root: string, files: Record<string, string>): void {
  for (const [name, content] of Object.entries(files)) {
    const path = join(root, name);
    makeDirectory(dirname(path));
    writeFileSync(path, content);
    chmodSync(path, 0o644);
  }
}

export function namesIn(directory: string): string[] {
  return existsSync(directory) ? readdirSync(directory).sort() : [];
}

/** False when another task or process got there first. */
export function tryRename(from: string, to: string): boolean {
  try {
    renameSync(from, to);
    return true;
  } catch (error) {
    if (hasErrno(error, 'ENOENT', 'ENOTEMPTY', 'EEXIST')) return false;
    throw error;
  }
}

/** Unlike `fs.rm`, these programs cope with any depth and with folders that were made read-only. */
export async function removeTree(...paths: string[]): Promise<void> {
  const remove = () => run('/bin/rm', ['-rf', '--', ...paths], { env: {} });
  await remove().catch(async () => {
    await run('/bin/chmod', ['-Rf', 'u+rwX', '--', ...paths], { env: {} }).catch(() => {});
    await remove();
  });
}

/** Git compares the content of files that are as new as the index, so a copy must not look newer. */
export function copyIndex(from: string, to: string): void {
  const second = Math.floor(statSync(from).mtimeMs / 1000);
  copyFileSync(from, to);
  utimesSync(to, second, second);
}

/** No filter can run, and text is never re-encoded, which can fail. */
export const ATTRIBUTES = '* -filter !working-tree-encoding\n';

/** What `git init --bare` makes, without a process. Refs stay unpacked, since we read and remove them as files. */
export function writeGitDirectory(gitDir: string, alternate?: string): void {
  writeFiles(gitDir, {
    HEAD: 'ref: refs/heads/none\n',
    config: '[core]\n\trepositoryformatversion = 0\n\tbare = true\n[gc]\n\tpackRefs = false\n',
    'info/attributes': ATTRIBUTES,
    'objects/info/alternates': alternate ? `${alternate}\n` : '',
  });
  makeDirectory(join(gitDir, 'refs'));
}

/** A rename needs no lock, so no writer waits and none leaves a stale lock behind. */
export function writeRef(gitDir: string, ref: string, commit: string): void {
  const draft = join(gitDir, `ref-${randomUUID()}`);
  writeFileSync(draft, `${commit}\n`);
  makeDirectory(dirname(join(gitDir, ref)));
  renameSync(draft, join(gitDir, ref));
}
