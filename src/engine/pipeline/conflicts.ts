import { hasCode } from '../../contract/index.js';
import type { Work } from './work.js';

const MAX_CONFLICTED_FILE = 64 * 1024 * 1024;
const OUTER_MARKER = /^(<{7,}|>{7,})( |\r?$)/m;
/** It also underlines headings, so it counts only in a file that had none before. */
const MIDDLE_MARKER = /^={7}\r?$/m;

export async function unresolvedConflicts(work: Work, tree: string): Promise<string[]> {
  const { conflicts, interruption, arranged, provedTree } = work.progress;
  // A conflict in a binary or deleted file has no marker. An agent that was stopped may never have come to it.
  const stoppedEarly = conflicts.length > 0 && interruption && provedTree === null && arranged;
  const touched = stoppedEarly ? (await work.workspace.changes(arranged, tree)).map(({ path }) => path) : conflicts;
  const unresolved: string[] = [];
  for (const path of conflicts) {
    if (!touched.includes(path) || (await holdsMarker(work, tree, path))) unresolved.push(path);
  }
  return unresolved;
}

async function holdsMarker({ workspace, progress }: Work, tree: string, path: string): Promise<boolean> {
  const read = async (revision: string | null) =>
    (revision && (await workspace.readFile(revision, path, MAX_CONFLICTED_FILE))?.toString('latin1')) ?? '';
  try {
    const text = await read(tree);
    if (OUTER_MARKER.test(text)) return true;
    if (!MIDDLE_MARKER.test(text)) return false;
    return ![await read(progress.parent), await read(progress.mergeParent)].some((side) => MIDDLE_MARKER.test(side));
  } catch (error) {
    if (hasCode(error, 'too_large')) return true;
    throw error;
  }
}
