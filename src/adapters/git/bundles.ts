import { PullwrightError } from '../../contract/index.js';
import { writeRef } from './files.js';
import { objectId } from './names.js';
import type { Runner } from './runner.js';

/** Has no bytes when every commit is published: git makes no empty bundle. */
export async function bundle(git: Runner, commits: string[], published: string[], maxBytes: number) {
  const excluded = published.map((commit) => `^${objectId(commit)}`);
  const refs = commits.map(objectId).map((commit) => {
    writeRef(git.gitDir, `refs/saved/${commit}`, commit);
    return `refs/saved/${commit}`;
  });
  return git.limited(['bundle', 'create', '--quiet', '-', ...refs, ...excluded], maxBytes).catch(async (error) => {
    if (await git.text(['rev-list', '--max-count=1', ...commits, ...excluded])) throw error;
    return Buffer.alloc(0);
  });
}

/** `git bundle unbundle` wants the prerequisites to be reachable from a ref, and a workspace has none. */
export async function unbundle(git: Runner, bytes: Buffer): Promise<void> {
  if (!bytes.length) return;
  const headerEnd = bytes.indexOf('\n\n');
  const prerequisites = bytes.toString('latin1', 0, headerEnd).match(/(?<=\n-)[0-9a-f]{40}/g) ?? [];
  const found = await git.text(['cat-file', '--batch-check'], { input: prerequisites.join('\n') });
  const missing = /^(\w+) missing$/m.exec(found)?.[1];
  if (missing) {
    throw new PullwrightError(
      'git_failed',
      `The saved work builds on commit ${missing}, which the repository no longer has; start a new task.`,
    );
  }
  await git.bytes(['index-pack', '--stdin', '--fix-thin'], { input: bytes.subarray(headerEnd + 2) });
}
