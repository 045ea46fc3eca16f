import { posix } from 'node:path';
import { type Mount, SANDBOX_WORKSPACE } from '../model/index.js';
import { bundle, unbundle } from './bundles.js';
import { createCommit } from './committer.js';
import { GitHistory } from './history.js';
import { LiveCopy } from './live-copy.js';
import { objectId } from './names.js';
import { acquire, recycle } from './pool.js';
import { push } from './push.js';
import type { Repository } from './repository.js';
import type { Occupancy, Slot } from './slot.js';
import { restore, snapshot } from './snapshot.js';
import { isReachedWithoutLinks, submoduleMounts } from './submodules.js';
import { writeThrowawayGit } from './throwaway.js';
import { merge, overlay } from './trees.js';
import type { Remote, Workspace } from './types.js';

const LARGEST_COMMIT = 1024 * 1024;

type Options<Method extends 'commit' | 'merge' | 'push'> = Parameters<Workspace[Method]>[0];

export class GitWorkspace extends GitHistory implements Workspace {
  readonly taskId: string;
  readonly path: string;
  readonly base: string;
  private submodules: Mount[] | undefined;
  private liveCopy: LiveCopy | undefined;
  private readonly treesOfOwnCommits = new Map<string, string>();
  private forksReleased: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly repository: Repository,
    private readonly remote: Remote,
    private readonly slot: Slot,
    private readonly occupancy: Occupancy,
    public isUntouched = true,
  ) {
    super(slot.git);
    this.taskId = occupancy.taskId;
    this.path = slot.files;
    this.base = occupancy.base;
  }

  async enter(): Promise<Mount[]> {
    this.isUntouched = false;
    const stores = writeThrowawayGit(this.slot, this.repository, this.occupancy);
    // From the published commit: an agent's edit of `.gitmodules` must not choose what the token reads.
    const parent = { git: this.git, remote: this.remote, commit: this.occupancy.published, files: this.path };
    this.submodules ??= await submoduleMounts(this.repository, parent);
    const mounts: Mount[] = [];
    for (const mount of this.submodules) {
      const isNested = mounts.some(({ target }) => mount.target.startsWith(`${target}/`));
      if (isNested || isReachedWithoutLinks(this.path, posix.relative(SANDBOX_WORKSPACE, mount.target))) {
        mounts.push(mount);
      }
    }
    return [...stores, ...mounts];
  }

  snapshot() {
    return snapshot(this.slot);
  }

  liveTree(maxBytes: number) {
    this.liveCopy ??= new LiveCopy(this.slot);
    return this.liveCopy.tree(maxBytes);
  }

  restore(revision: string) {
    this.isUntouched = false;
    return restore(this.slot, revision);
  }

  overlay(onto: string, from: string, paths: string[], texts = new Map<string, string>()) {
    return overlay(this.slot, onto, from, paths, texts);
  }

  async commit(options: Options<'commit'>) {
    const commit = await createCommit(this.git, this.repository.identity, options);
    this.treesOfOwnCommits.set(commit, options.tree);
    return commit;
  }

  /** Without a new process, for the commits that every task asks about. */
  override async treeOf(commit: string) {
    const isPublished = commit === this.occupancy.published;
    const stored = isPublished ? await this.repository.objects.read(objectId(commit), LARGEST_COMMIT) : null;
    const tree = stored?.type === 'commit' ? /^tree (\w+)/.exec(String(stored.content))?.[1] : undefined;
    return tree ?? this.treesOfOwnCommits.get(commit) ?? super.treeOf(commit);
  }

  merge(options: Options<'merge'>) {
    return merge(this.slot, options);
  }

  bundle(commits: string[], published: string[], maxBytes: number) {
    return bundle(this.git, commits, published, maxBytes);
  }

  unbundle(bytes: Buffer) {
    return unbundle(this.git, bytes);
  }

  async fork(commit: string, { isPublished = false } = {}): Promise<Workspace> {
    const occupancy = { ...this.occupancy, base: objectId(commit), ...(isPublished && { published: commit }) };
    const slot = await acquire(this.repository, occupancy, isPublished ? undefined : this.slot.objects);
    return new GitWorkspace(this.repository, this.remote, slot, occupancy);
  }

  push(options: Options<'push'>) {
    return push(this.git, this.repository, { ...options, to: options.to ?? this.remote });
  }

  async release() {
    await Promise.all([recycle(this.repository, this.slot.root), this.forksReleased]);
  }

  releaseFork(fork: Workspace) {
    // What a failure leaves is removed by `tidy`.
    this.forksReleased = Promise.allSettled([this.forksReleased, fork.release()]);
  }
}
