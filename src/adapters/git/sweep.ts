import { chmodSync, lstatSync, readdirSync, renameSync, type Stats } from 'node:fs';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { isDependencyFolder } from './dependency-folders.js';
import type { Slot } from './slot.js';

/** With one more name this stays under the kernel's 4096 bytes, so git reaches no folder that we cannot. */
const MAX_DIRECTORY_PATH = 3800;
const SLICE_MS = 10;

/** Paths below a workspace are kept as `latin1` text, which holds any bytes. */
export function below(root: string, path: string): Buffer {
  return Buffer.concat([Buffer.from(root), Buffer.from(path && `/${path}`, 'latin1')]);
}

export const childOf = (directory: string, name: string) => (directory ? `${directory}/${name}` : name);

export const entriesOf = (directory: Buffer) => readdirSync(directory, { withFileTypes: true, encoding: 'latin1' });

/** Synchronous calls walk a tree several times faster; this lets other work run between them. */
export function pacer(): () => Promise<void> {
  let since = performance.now();
  return async () => {
    if (performance.now() - since < SLICE_MS) return;
    await setImmediate();
    since = performance.now();
  };
}

/** Undefined unless the entry is reached through real folders alone. */
export function statWithin(root: string, path: string): Stats | undefined {
  const end = path.lastIndexOf('/');
  if (end > 0 && !statWithin(root, path.slice(0, end))?.isDirectory()) return undefined;
  try {
    return lstatSync(join(root, path), { throwIfNoEntry: false });
  } catch {
    // Its name is too long, or a folder above it is closed.
    return undefined;
  }
}

/** Never through a link. */
export function grantOwner(path: Buffer | string, bits: number): void {
  const stats = lstatSync(path);
  if (!stats.isSymbolicLink() && (stats.mode & bits) !== bits) chmodSync(path, (stats.mode & 0o777) | bits);
}

/** Moves an entry of any kind out of the files. It is deleted with the slot's git directory. */
export function evict(slot: Slot, path: Buffer | string): void {
  if (lstatSync(path).isDirectory()) grantOwner(path, 0o700);
  renameSync(path, slot.temporary());
}

/** Makes the files safe for git to read: no `.git`, no special file and no closed folder. Follows no link. */
export async function sweep(slot: Slot, { openFiles = false } = {}) {
  const refused: string[] = [];
  const dependencyFolders: string[] = [];
  const withinDependencies = new Set<string>();
  let hasAttributes = false;
  const pace = pacer();
  const directories = [''];
  for (const directory of directories) {
    const absolute = below(slot.files, directory);
    grantOwner(absolute, 0o700);
    const entries = entriesOf(absolute);
    const isWithin = withinDependencies.has(directory.slice(0, Math.max(0, directory.lastIndexOf('/'))));
    const isOutermost = !isWithin && isDependencyFolder(directory, entries);
    if (isOutermost) dependencyFolders.push(Buffer.from(directory, 'latin1').toString());
    if (isWithin || isOutermost) withinDependencies.add(directory);
    for (const entry of entries) {
      const path = childOf(directory, entry.name);
      if (entry.name.toLowerCase() === '.git') evict(slot, below(slot.files, path));
      else if (entry.isFile() || entry.isSymbolicLink()) {
        hasAttributes ||= entry.name === '.gitattributes';
        if (openFiles) grantOwner(below(slot.files, path), 0o400);
      } else if (entry.isDirectory() && absolute.length + entry.name.length < MAX_DIRECTORY_PATH) {
        directories.push(path);
      } else {
        evict(slot, below(slot.files, path));
        refused.push(Buffer.from(path, 'latin1').toString());
      }
    }
    await pace();
  }
  return { refused, hasAttributes, dependencyFolders };
}
