import { readFileSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { execa } from 'execa';
import { PullwrightError } from '../../contract/index.js';
import type { RepositoryFiles } from '../../engine/detect/index.js';

/** A working tree: the files that git has or would add. */
export interface Checkout extends RepositoryFiles {
  root: string;
  /** Why a sandbox, which gets the current branch's last commit, would not see these files as they are; or null. */
  whyUntriable(paths: string[]): Promise<string | null>;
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
  return {
    root,
    paths: [...new Set(listing.stdout.split('\0').filter(Boolean))].sort(),
    async read(path, maxBytes) {
      const stats = statSync(join(root, path), { throwIfNoEntry: false });
      if (!stats?.isFile()) return null;
      if (stats.size > maxBytes) throw new PullwrightError('too_large', `${path} is too large.`);
      return readFileSync(join(root, path));
    },
    async whyUntriable(paths) {
      if ((await git(root, 'rev-parse', '--verify', 'HEAD')).failed) return 'the repository has no commit; make one';
      if ((await git(root, 'symbolic-ref', 'HEAD')).failed) return 'no branch is checked out; switch to one';
      const status = await git(root, '--no-optional-locks', 'status', '--porcelain', '-z', '--no-renames', '-uall');
      const changed = status.stdout.split('\0').map((entry) => entry.slice(3));
      const uncommitted = paths.filter((path) => changed.includes(path));
      return uncommitted.length > 0
        ? `there are uncommitted changes in ${uncommitted.slice(0, 5).join(', ')}; commit them`
        : null;
    },
  };
}
