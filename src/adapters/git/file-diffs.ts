import { pairs } from './history.js';
import { objectId } from './names.js';
import type { Runner } from './runner.js';
import type { FileStats } from './types.js';

const DIFF = ['diff-tree', '-r', '--no-renames', '--no-ext-diff', '--no-textconv'];

export async function fileStats(git: Runner, from: string, to: string): Promise<FileStats[]> {
  const list = (format: string) => git.records([...DIFF, '-z', format, objectId(from), objectId(to)]);
  const [names, counts] = await Promise.all([list('--name-status'), list('--numstat')]);
  const statuses: Record<string, FileStats['status']> = { A: 'added', D: 'deleted' };
  return pairs(names).map(([letter, path], index) => {
    const [additions = null, deletions = null] = (counts[index]?.split('\t', 2) ?? []).map((count) =>
      count === '-' ? null : Number(count),
    );
    return { path, status: statuses[letter] ?? 'modified', additions, deletions };
  });
}

export function filePatch(git: Runner, from: string, to: string, path: string): AsyncIterable<Buffer> {
  return git.chunks([...DIFF, '-p', objectId(from), objectId(to), '--', path], { env: { GIT_LITERAL_PATHSPECS: '1' } });
}
