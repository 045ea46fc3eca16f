import { cp } from 'node:fs/promises';
import { uptime } from 'node:os';
import { join } from 'node:path';
import { messageOf } from '../../contract/index.js';
import { namesIn, removeTree, tryRename } from './files.js';
import { ageOf, type Layout, uniqueName } from './layout.js';
import type { Repository } from './repository.js';
import { scrub } from './scrub.js';
import { type Occupancy, Slot } from './slot.js';

const MAX_SPARES = 4;

/** A slot under `scratch` that holds exactly `occupancy.base`. `objects` is a store to copy into it. */
export async function acquire(repository: Repository, occupancy: Occupancy, objects?: string): Promise<Slot> {
  const { layout, git } = repository;
  const fill = async (slot: Slot, write: () => Promise<unknown>) => {
    try {
      // Git may be writing an object just now, under a name that is gone in a moment.
      if (objects) await cp(objects, slot.objects, { recursive: true, filter: (path) => !/\/tmp_[^/]*$/.test(path) });
      await write();
      slot.write(occupancy);
      return slot;
    } catch (error) {
      await removeTree(slot.root);
      throw error;
    }
  };

  const warm = claimSpare(repository);
  try {
    if (warm) return await fill(warm, () => advance(warm, occupancy.base));
  } catch (error) {
    logDiscarded(repository, error);
  }
  const cold = new Slot(layout.newScratch(), git);
  cold.initialise();
  return fill(cold, () => cold.git.bytes(['read-tree', '--reset', '-u', occupancy.base], cold.checkout));
}

/** Cleans a used slot for another task, or removes it. From the first step on, it is no longer held. */
export async function recycle(repository: Repository, root: string): Promise<void> {
  const { layout, git } = repository;
  const slot = new Slot(layout.newScratch(), git);
  if (!tryRename(root, slot.root)) return;
  const hasRoom = () => spares(layout).length < MAX_SPARES;
  try {
    if (hasRoom()) {
      const occupancy = slot.read();
      await requireSameAttributes(slot, occupancy.base, occupancy.published);
      await scrub(slot, occupancy.base, occupancy.published);
      slot.write({ ...occupancy, base: occupancy.published });
      if (hasRoom() && tryRename(slot.root, join(layout.spare, uniqueName()))) return;
    }
  } catch (error) {
    logDiscarded(repository, error);
  }
  // What cannot be removed now is left to `tidy`.
  await removeTree(slot.root).catch((error) => logDiscarded(repository, error));
}

/** Only those made since the machine started: a power cut may have emptied the files of others. */
function spares(layout: Layout): string[] {
  return namesIn(layout.spare).filter((name) => ageOf(name) < uptime() * 1000);
}

function claimSpare({ layout, git }: Repository): Slot | null {
  const root = layout.newScratch();
  const newestFirst = spares(layout).reverse();
  return newestFirst.some((name) => tryRename(join(layout.spare, name), root)) ? new Slot(root, git) : null;
}

async function advance(slot: Slot, commit: string): Promise<void> {
  const { base } = slot.read();
  if (base === commit) return;
  const writing = slot.git.bytes(['read-tree', '--reset', '-u', commit], slot.checkout);
  // Git must have stopped writing before a failure has the slot removed.
  for (const step of await Promise.allSettled([requireSameAttributes(slot, base, commit), writing])) {
    if (step.status === 'rejected') throw step.reason;
  }
}

/** Git would not rewrite the unchanged files to which new attributes apply. */
async function requireSameAttributes({ git }: Slot, from: string, to: string): Promise<void> {
  if (from === to) return;
  const changed = await git.text(['diff-tree', '-r', '--name-only', from, to, '--', ':(glob)**/.gitattributes']);
  if (changed) throw new Error('The attributes of its files have changed.');
}

function logDiscarded({ id, logger }: Repository, error: unknown): void {
  logger.info({ repositoryId: id, reason: messageOf(error) }, 'workspace not reused');
}
