import { readFileSync, statSync } from 'node:fs';
import { join, posix, resolve } from 'node:path';
import { execa } from 'execa';
import { PullwrightError } from '../../model/index.js';

const LARGEST_MANIFEST_BYTES = 1024 * 1024;

/** Manifests in these are someone else's, or samples. */
const NOT_A_PROJECT =
  /(^|\/)(node_modules|vendor|third[_-]party|tests?|specs?|__tests__|testdata|(__)?fixtures?(__)?|examples?|samples?|templates?|\.(?!husky\/|githooks\/)[^/]+)\//i;

export interface Checkout {
  root: string;
  /** The files that git has or would add, with forward slashes. */
  files: Set<string>;
  /** The folders that may hold a project, parents first. The root is `.`. */
  folders: string[];
  read(path: string): string;
}

export async function openCheckout(dir: string): Promise<Checkout> {
  const git = (cwd: string, ...args: string[]) =>
    execa('git', ['-c', 'core.fsmonitor=false', '-C', cwd, ...args], { reject: false });
  const top = await git(resolve(dir), 'rev-parse', '--show-toplevel');
  const listing = top.failed
    ? top
    : await git(top.stdout, 'ls-files', '-z', '--cached', '--others', '--exclude-standard');
  if (listing.failed) {
    const cause = listing.stderr?.split('\n')[0] || 'git did not start';
    throw new PullwrightError('invalid_input', `${resolve(dir)} cannot be read (${cause}); name a git checkout.`);
  }
  const root = top.stdout;
  const files = new Set(listing.stdout.split('\0').filter(Boolean));
  const folders = new Set([...files].filter((path) => !NOT_A_PROJECT.test(path)).map((path) => posix.dirname(path)));
  return {
    root,
    files,
    folders: [...folders].sort((one, other) => (one === '.' ? -1 : other === '.' ? 1 : one < other ? -1 : 1)),
    read(path) {
      const stats = files.has(path) ? statSync(join(root, path), { throwIfNoEntry: false }) : undefined;
      if (!stats?.isFile()) return '';
      if (stats.size > LARGEST_MANIFEST_BYTES) throw new Error('it is larger than 1 MB');
      return new TextDecoder().decode(readFileSync(join(root, path))).replace(/\r+\n?/g, '\n');
    },
  };
}
