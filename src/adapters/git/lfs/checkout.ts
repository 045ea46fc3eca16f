import {
  chmodSync,
  chownSync,
  createReadStream,
  createWriteStream,
  existsSync,
  readFileSync,
  renameSync,
} from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { writeFiles } from '../files.js';
import type { Slot } from '../slot.js';
import { grantOwner, statWithin } from '../sweep.js';
import { identify, MAX_POINTER_BYTES, type Pointer } from './pointers.js';
import type { Content } from './store.js';

/** Lists the pointers that were replaced by their content. On disk, since the files outlive a crash. */
const FILLED = 'lfs.json';

export function filledPointers({ gitDir }: Slot): Pointer[] {
  const file = join(gitDir, FILLED);
  return existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : [];
}

/** Whether the file is still that pointer. No sandbox may be running. */
export function isUnfilled({ files }: Slot, { path, oid }: Pointer): boolean {
  const stats = statWithin(files, path);
  return !!stats?.isFile() && stats.size < MAX_POINTER_BYTES && readFileSync(join(files, path)).includes(oid);
}

/** Replaces pointers by their content, each in one step: half a file would pass for the agent's edit. */
export async function fill(slot: Slot, pointers: Pointer[], contentOf: (pointer: Pointer) => Content): Promise<void> {
  if (pointers.length === 0) return;
  const all = new Map([...filledPointers(slot), ...pointers].map((pointer) => [pointer.path, pointer]));
  writeFiles(slot.gitDir, { [`${FILLED}.new`]: JSON.stringify([...all.values()]) });
  renameSync(join(slot.gitDir, `${FILLED}.new`), join(slot.gitDir, FILLED));
  for (const pointer of pointers) {
    const stats = statWithin(slot.files, pointer.path);
    if (!stats) continue;
    const draft = slot.temporary();
    await pipeline(contentOf(pointer), createWriteStream(draft));
    chownSync(draft, stats.uid, stats.gid);
    chmodSync(draft, stats.mode & 0o777);
    renameSync(draft, join(slot.files, pointer.path));
  }
}

/** The filled files that nobody has edited, with the index entry of the pointer that stands for each. */
export async function uneditedFiles(slot: Slot): Promise<{ path: string; entry: string }[]> {
  const unedited = [];
  for (const { path, blob, oid, size } of filledPointers(slot)) {
    const stats = statWithin(slot.files, path);
    if (!stats?.isFile() || stats.size !== size) continue;
    grantOwner(join(slot.files, path), 0o400);
    if ((await identify(createReadStream(join(slot.files, path)))).oid !== oid) continue;
    unedited.push({ path, entry: `${stats.mode & 0o100 ? '100755' : '100644'} ${blob}\t${path}` });
  }
  return unedited;
}
