import { createReadStream, rmSync } from 'node:fs';
import { posix } from 'node:path';
import { type Mount, SANDBOX_WORKSPACE } from '../../contract/index.js';
import { copyIndex } from './files.js';
import type { GitHistory } from './history.js';
import { fill, isUnfilled, uneditedFiles } from './lfs/checkout.js';
import { type Pointer, pointersAmong } from './lfs/pointers.js';
import { download } from './lfs/transfers.js';
import type { Repository } from './repository.js';
import type { Occupancy, Slot } from './slot.js';
import { isReachedWithoutLinks, submoduleMounts, submoduleNames } from './submodules.js';
import { grantOwner, statWithin } from './sweep.js';
import { writeThrowawayGit } from './throwaway.js';
import { gitlinkEntries, gitlinksOf, nulTerminated, stageEntries } from './tracking.js';
import type { Origin, Remote } from './types.js';

const MAX_NAMED_FILES = 10;

/** Makes a workspace's files an ordinary clone for each sandbox: its `.git`, its submodules and its LFS files. */
export class Entrance {
  origin: Origin = { branches: new Map(), defaultBranch: null, wantsLfs: null, notice: async () => {} };
  /** LFS files that the change itself brings. `blob` is their content. */
  ownLfsFiles: Pointer[] = [];
  private mounted: { key: string; mounts: Mount[] } | undefined;

  constructor(
    private readonly repository: Repository,
    private readonly remote: Remote,
    private readonly slot: Slot,
    private readonly occupancy: Occupancy,
    private readonly history: GitHistory,
  ) {}

  async open(): Promise<Mount[]> {
    const { slot, occupancy } = this;
    const { git } = slot;
    grantOwner(slot.files, 0o700);
    await this.fillLfsFiles();
    const hasSubmodules = statWithin(slot.files, '.gitmodules') !== undefined;
    const gitlinks = hasSubmodules ? await gitlinksOf(git, { index: slot.trackingIndex }) : null;
    const index = slot.temporary();
    try {
      copyIndex(slot.index, index);
      // No file shows that a submodule was moved, so the index must.
      if (gitlinks) await stageEntries(git, index, gitlinkEntries(await gitlinksOf(git, { index }), gitlinks));
      await this.hideLfsFiles(index);
      const submodules = hasSubmodules ? await submoduleNames(git, occupancy.base) : [];
      const contents = { ...this.origin, url: this.remote.url, index, submodules };
      const stores = writeThrowawayGit(slot, this.repository, occupancy, contents);
      return [...stores, ...(gitlinks ? await this.submoduleMounts(gitlinks) : [])];
    } finally {
      rmSync(index, { force: true });
    }
  }

  private async submoduleMounts(gitlinks: Map<string, string>): Promise<Mount[]> {
    const { git, files } = this.slot;
    const key = JSON.stringify([...gitlinks]);
    if (this.mounted?.key !== key) {
      const onEmpty = (path: string, reason: string) => this.origin.notice(`The submodule ${path} is empty. ${reason}`);
      // From the published commit: an agent's edit of `.gitmodules` must not choose what the token reads.
      const parent = { git, remote: this.remote, commit: this.occupancy.published, files, gitlinks, onEmpty };
      this.mounted = { key, mounts: await submoduleMounts(this.repository, parent) };
    }
    const mounts: Mount[] = [];
    for (const mount of this.mounted.mounts) {
      const isNested = mounts.some(({ target }) => mount.target.startsWith(`${target}/`));
      if (isNested || isReachedWithoutLinks(files, posix.relative(SANDBOX_WORKSPACE, mount.target))) mounts.push(mount);
    }
    return mounts;
  }

  private async fillLfsFiles(): Promise<void> {
    const { slot, history, ownLfsFiles: own } = this;
    const { wantsLfs, notice } = this.origin;
    if (!wantsLfs && own.length === 0) return;
    const ownPaths = new Set(own.map(({ path }) => path));
    const index = slot.temporary();
    copyIndex(slot.trackingIndex, index);
    const tracked = await history.listFiles(await slot.git.text(['write-tree'], { index }));
    const wanted = tracked.filter(({ path }) => ownPaths.has(path) || wantsLfs?.(path));
    const pointers = (await pointersAmong(history, wanted)).filter((pointer) => isUnfilled(slot, pointer));

    const blobs = new Map(own.map(({ oid, blob }) => [oid, blob]));
    const published = pointers.filter(({ oid }) => !blobs.has(oid));
    const { files, reason } = await download(this.repository, this.remote, published);
    await fill(
      slot,
      pointers.filter(({ oid }) => blobs.has(oid)),
      ({ oid }) => slot.git.chunks(['cat-file', 'blob', blobs.get(oid) ?? '']),
    );
    await fill(
      slot,
      published.filter(({ oid }) => files.has(oid)),
      ({ oid }) => createReadStream(files.get(oid) ?? ''),
    );
    const missing = published.filter(({ oid }) => !files.has(oid)).map(({ path }) => path);
    const named = missing.slice(0, MAX_NAMED_FILES).join(', ') + (missing.length > MAX_NAMED_FILES ? ' and more' : '');
    if (missing.length > 0) await notice(`These Git LFS files stay pointers (${reason}): ${named}.`);
  }

  /** No filter runs inside, so git would call each filled file modified. */
  private async hideLfsFiles(index: string): Promise<void> {
    const { git, files: workTree } = this.slot;
    const unedited = await uneditedFiles(this.slot);
    if (unedited.length === 0) return;
    const tracked = new Set(await git.records(['ls-files', '-z'], { index }));
    const input = nulTerminated(unedited.map(({ path }) => path).filter((path) => tracked.has(path)));
    await git.bytes(['update-index', '--assume-unchanged', '-z', '--stdin'], { workTree, index, input });
  }
}
