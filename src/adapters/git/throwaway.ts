import { chmodSync, lstatSync } from 'node:fs';
import { join } from 'node:path';
import { type Mount, SANDBOX_WORKSPACE } from '../../contract/index.js';
import { FALLBACK_EMAIL } from './committer.js';
import { ATTRIBUTES, copyIndex, makeDirectory, writeFiles } from './files.js';
import { branchRef } from './names.js';
import type { Repository } from './repository.js';
import { type Occupancy, RUNTIME_PATHS, type Slot } from './slot.js';
import { evict, grantOwner } from './sweep.js';
import { readTags } from './tags.js';
import type { Origin } from './types.js';

const OBJECTS_INSIDE = '/opt/pullwright-git';

const quoted = (value: string) => `"${value.replace(/["\\]/g, '\\$&').replace(/\s/g, ' ')}"`;

/** Inside the `.git`. It stands in for the forge, which the sandbox has no login for. */
const ORIGIN = 'origin.git';
const REFUSE_PUSH =
  '#!/bin/sh\necho "Nothing is pushed from here: the files that you leave are published for you."\nexit 1\n';

interface Contents extends Pick<Origin, 'branches' | 'defaultBranch'> {
  url: string;
  index: string;
  submodules: string[];
}

/** Writes the `.git` that the sandbox sees, and gives the object stores that it borrows. */
export function writeThrowawayGit(
  slot: Slot,
  { layout, identity }: Repository,
  occupancy: Occupancy,
  contents: Contents,
): Mount[] {
  const mounts = [{ source: join(layout.mirror, 'objects'), target: `${OBJECTS_INSIDE}/mirror.git/objects` }];
  // At this depth, the store's own relative path to the mirror holds inside too.
  const forkStore = { source: slot.objects, target: `${OBJECTS_INSIDE}/scratch/fork/git/objects` };
  if (occupancy.base !== occupancy.published) mounts.push(forkStore);

  const gitDir = join(slot.files, '.git');
  grantOwner(slot.files, 0o700);
  if (lstatSync(gitDir, { throwIfNoEntry: false })) evict(slot, gitDir);
  const ref = branchRef(occupancy.branch);
  const { branches, defaultBranch } = contents;
  const tags = readTags(layout);
  const refs = (prefix: string) => [...branches].map(([name, commit]) => `${commit} ${prefix}/${name}\n`).join('');
  const alternates = mounts.map(({ target }) => `${target}\n`).join('');
  writeFiles(gitDir, {
    HEAD: `ref: ${ref}\n`,
    'packed-refs': refs('refs/heads') + refs('refs/remotes/origin') + tags,
    ...(defaultBranch && { 'refs/remotes/origin/HEAD': `ref: refs/remotes/origin/${defaultBranch}\n` }),
    [ref]: `${occupancy.base}\n`,
    config: [
      // Owners and inodes look different inside; were they compared, `git status` would read every file.
      '[core]\n\trepositoryformatversion = 0\n\tcheckStat = minimal\n\ttrustctime = false',
      '[gc]\n\tauto = 0',
      ...originSettings(contents),
      `[user]\n\tname = ${quoted(identity.PROPR_GIT_NAME)}\n\temail = ${quoted(identity.PROPR_GIT_EMAIL ?? FALLBACK_EMAIL)}\n`,
    ].join('\n'),
    'info/attributes': ATTRIBUTES,
    'info/exclude': RUNTIME_PATHS.map((path) => `/${path}\n`).join(''),
    'objects/info/alternates': alternates,
  });
  writeFiles(join(gitDir, ORIGIN), {
    HEAD: `ref: refs/heads/${defaultBranch ?? 'none'}\n`,
    config: '[core]\n\tbare = true\n',
    'packed-refs': refs('refs/heads') + tags,
    'objects/info/alternates': alternates,
    'hooks/pre-receive': REFUSE_PUSH,
  });
  chmodSync(join(gitDir, ORIGIN, 'hooks/pre-receive'), 0o755);
  makeDirectory(join(gitDir, ORIGIN, 'refs'));
  // Tools that install hooks expect the folder.
  makeDirectory(join(gitDir, 'hooks'));
  copyIndex(contents.index, join(gitDir, 'index'));
  chmodSync(join(gitDir, 'index'), 0o644);
  return mounts.map((mount) => ({ ...mount, writable: false }));
}

function originSettings({ url, branches, submodules }: Contents): string[] {
  // Unlike `insteadOf`, a remote helper leaves the address as it is for the builds that read it.
  const helper = `!git remote-ext origin '%S ${SANDBOX_WORKSPACE}/.git/${ORIGIN}' #`;
  return [
    `[remote "origin"]\n\turl = ${quoted(url)}\n\tvcs = snapshot\n\tfetch = +refs/heads/*:refs/remotes/origin/*`,
    `[alias]\n\tremote-snapshot = ${quoted(helper)}`,
    ...[...branches.keys()].map(
      (name) => `[branch ${quoted(name)}]\n\tremote = origin\n\tmerge = ${quoted(branchRef(name))}`,
    ),
    // They are mounted already, so `git submodule update` has nothing to do.
    ...submodules.map((name) => `[submodule ${quoted(name)}]\n\tupdate = none`),
  ];
}
