import { posix } from 'node:path';
import { declarationsIn } from './declarations.js';
import type { FileVersions } from './file-versions.js';

/** A file under its new path, with the text that it had under the old one. */
export interface Move {
  from: string;
  path: string;
  before: string;
  after: string;
}

/** Surest first. */
const WAYS_TO_PAIR: ((path: string, text: string) => string | undefined)[] = [
  (path, text) => `${posix.basename(path)}\0${text}`,
  (_, text) => text.trim() || undefined,
  (path) => path.split('/').slice(-2).join('/'),
  (_, text) => declarationsIn(text)[0]?.title,
  (path) => posix.basename(path),
];

/** Pairs deleted files with the added ones that they have become. */
export function findMoves(files: FileVersions[]): Move[] {
  const deleted = new Map(files.flatMap(({ path, before, after }) => (after === null ? [[path, before ?? '']] : [])));
  const added = new Map(files.flatMap(({ path, before, after }) => (before === null ? [[path, after ?? '']] : [])));
  const moves: Move[] = [];
  for (const keyOf of WAYS_TO_PAIR) {
    if (deleted.size === 0) break;
    const byKey = new Map([...added].map(([path, text]) => [keyOf(path, text), path]));
    byKey.delete(undefined);
    for (const [from, before] of deleted) {
      const path = byKey.get(keyOf(from, before)) ?? '';
      const after = added.get(path);
      if (after === undefined) continue;
      moves.push({ from, path, before, after });
      deleted.delete(from);
      added.delete(path);
    }
  }
  return moves;
}
