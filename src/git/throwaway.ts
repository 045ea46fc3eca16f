import { chmodSync, lstatSync } from 'node:fs';
import { join } from 'node:path';
import type { Mount } from '../model/index.js';
import { ATTRIBUTES, copyIndex, makeDirectory, writeFiles } from './files.js';
import { branchRef } from './names.js';
import type { Repository } from './repository.js';
import { type Occupancy, RUNTIME_PATHS, type Slot } from './slot.js';
import { evict, grantOwner } from './sweep.js';

const OBJECTS_INSIDE = '/opt/pullwright-git';

const quoted = (value: string) => `"${value.replace(/["\\]/g, '\\$&').replace(/\s/g, ' ')}"`;

/** Writes the `.git` that the sandbox sees, and gives the object stores that it borrows. */
export function writeThrowawayGit(slot: Slot, { layout, identity }: Repository, occupancy: Occupancy): Mount[] {
  const mounts = [{ source: join(layout.mirror, 'objects'), target: `${OBJECTS_INSIDE}/mirror.git/objects` }];
  // At this depth, the store's own relative path to the mirror holds inside too.
  const forkStore = { source: slot.objects, target: `${OBJECTS_INSIDE}/scratch/fork/git/objects` };
  if (occupancy.base !== occupancy.published) mounts.push(forkStore);

  const gitDir = join(slot.files, '.git');
  grantOwner(slot.files, 0o700);
  if (lstatSync(gitDir, { throwIfNoEntry: false })) evict(slot, gitDir);
  const ref = branchRef(occupancy.branch);
  writeFiles(gitDir, {
    HEAD: `ref: ${ref}\n`,
    [ref]: `${occupancy.base}\n`,
    config: [
      // Owners and inodes look different inside; were they compared, `git status` would read every file.
      '[core]\n\trepositoryformatversion = 0\n\tcheckStat = minimal\n\ttrustctime = false',
      '[gc]\n\tauto = 0',
      `[user]\n\tname = ${quoted(identity.PROPR_GIT_NAME)}\n\temail = ${quoted(identity.PROPR_GIT_EMAIL)}\n`,
    ].join('\n'),
    'info/attributes': ATTRIBUTES,
    'info/exclude': RUNTIME_PATHS.map((path) => `/${path}\n`).join(''),
    'objects/info/alternates': mounts.map(({ target }) => `${target}\n`).join(''),
  });
  // Tools that install hooks expect the folder.
  makeDirectory(join(gitDir, 'hooks'));
  copyIndex(slot.index, join(gitDir, 'index'));
  chmodSync(join(gitDir, 'index'), 0o644);
  return mounts.map((mount) => ({ ...mount, writable: false }));
}
