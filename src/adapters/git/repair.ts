import { readdir, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { FETCHED_REFS } from './fetcher.js';
import { namesIn } from './files.js';
import type { Repository } from './repository.js';

const FSCK_DEADLINE_MS = 30 * 60_000;

/**
 * Empties a mirror that git finds damaged, as after a power cut, so that everything is fetched anew. It holds only what
 * the forge has. Workspaces and saved work stay, and find their commits again after the fetch.
 */
export async function repairMirror({ layout, git, logger, id }: Repository): Promise<boolean> {
  if (!(await stat(layout.mirror).catch(() => null))) return false;
  const check = await git.attempt(['fsck', '--no-dangling', '--no-progress'], { deadlineMs: FSCK_DEADLINE_MS });
  // Old repositories have odd commits, which fsck also reports. Those are the forge's, and a fetch brings them back.
  const damage =
    /is empty|is corrupt|corrupt or missing|^missing |invalid sha1 pointer|bad (object|ref)|packfile|\.idx|\.pack\b/m;
  if (check.code === 0 || !damage.test(`${check.stderr}\n${check.stdout}`)) return false;
  logger.warn({ repositoryId: id }, 'The mirror is damaged, and is fetched anew');

  // Refs go first: one that names a missing object would fail every fetch.
  for (const path of [FETCHED_REFS, 'refs/pins', 'packed-refs']) {
    await rm(join(layout.mirror, path), { recursive: true, force: true });
  }
  // The folders stay, since running sandboxes have them mounted.
  const objects = join(layout.mirror, 'objects');
  for (const folder of namesIn(objects).filter((name) => name !== 'info')) {
    for (const name of await readdir(join(objects, folder))) await rm(join(objects, folder, name), { force: true });
  }
  return true;
}
