import type { Mount } from '../../contract/index.js';
import { bundle, unbundle } from './bundles.js';
import { authorEmailFor, createCommit, isOwnCommit } from './committer.js';
import { Entrance } from './entrance.js';
import { GitHistory } from './history.js';
import { withPointers } from './lfs/pointers.js';
import { upload } from './lfs/transfers.js';
import { LiveCopy } from './live-copy.js';
import { objectId } from './names.js';
import { acquire, recycle } from './pool.js';
import { push } from './push.js';
import type { Repository } from './repository.js';
import type { Occupancy, Slot } from './slot.js';
import { restoreSnapshot, snapshot } from './snapshot.js';
import { applyStaged } from './staged.js';
import { merge, overlay } from './trees.js';
import type { Origin, Remote, Workspace } from './types.js';

const MAX_COMMIT = 1024 * 1024;

type Options<Method extends 'commit' | 'merge' | 'push' | 'pushLfs'> = Parameters<Workspace[Method]>[0];

export class GitWorkspace extends GitHistory implements Workspace {
  readonly taskId: string;
  readonly path: string;
  readonly base: string;
  private readonly entrance: Entrance;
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
    this.entrance = new Entrance(repository, remote, slot, occupancy, this);
  }

  setOrigin(origin: Origin) {
    this.entrance.origin = origin;
  }

  enter(): Promise<Mount[]> {
    this.isUntouched = false;
    return this.entrance.open();
  }

  applyStaged(listing: string, start: string) {
    return applyStaged(this.slot, listing, start);
  }

  async withLfsPointers(parents: string[], files: string) {
    const { tree, stored } = await withPointers(this.slot, this, parents, files);
    this.entrance.ownLfsFiles = stored;
    return tree;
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
    return restoreSnapshot(this.slot, revision);
  }

  overlay(onto: string, from: string, paths: string[], texts = new Map<string, string>()) {
    return overlay(this.slot, onto, from, paths, texts);
  }

  isOwnCommit(commit: string) {
    return isOwnCommit(this.git, this.repository.identity, this.remote, commit);
  }

  async commit(options: Options<'commit'>) {
    const { identity } = this.repository;
    // Saving work must not depend on the forge.
    const email = options.snapshot ? identity.PROPR_GIT_EMAIL : await authorEmailFor(identity, this.remote);
    const commit = await createCommit(this.git, { ...identity, PROPR_GIT_EMAIL: email }, options);
    this.treesOfOwnCommits.set(commit, options.tree);
    return commit;
  }

  /** Without a new process, for the commits that every task asks about. */
  override async treeOf(commit: string) {
    const isPublished = commit === this.occupancy.published;
    const stored = isPublished ? await this.repository.objects.read(objectId(commit), MAX_COMMIT) : null;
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
    const fork = new GitWorkspace(this.repository, this.remote, slot, occupancy);
    fork.setOrigin(this.entrance.origin);
    if (!isPublished) fork.entrance.ownLfsFiles = this.entrance.ownLfsFiles;
    return fork;
  }

  pushLfs(options: Options<'pushLfs'>) {
    return upload(this.repository, this.slot, this, { ...options, to: options.to ?? this.remote });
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
