import { renameSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { PullwrightError } from '../../contract/index.js';
import { filePatch, fileStats } from './file-diffs.js';
import { removeTree, writeRef } from './files.js';
import { fileName, GitHistory, tooLarge } from './history.js';
import { uniqueName } from './layout.js';
import { branchRef, digest, objectId } from './names.js';
import { isolatedStore } from './past.js';
import { acquire, recycle } from './pool.js';
import { deleteBranch } from './push.js';
import type { Repository } from './repository.js';
import { Slot } from './slot.js';
import { updateTags } from './tags.js';
import { withRetries } from './transport.js';
import { merge } from './trees.js';
import type { Mirror, PastMirror, Remote, Workspace } from './types.js';
import { GitWorkspace } from './workspace.js';

const LISTING_LIFE_MS = 1000;

const headBranchIn = (listing: string) =>
  (/^\w+\tHEAD$/m.test(listing) && /^ref: refs\/heads\/(.+)\tHEAD$/m.exec(listing)?.[1]) || null;

const pinsOf = (taskId: string) => `refs/pins/${digest(taskId)}`;

export class GitMirror extends GitHistory implements Mirror {
  private listed: { listing: string; at: number } | undefined;

  constructor(
    private readonly repository: Repository,
    private readonly remote: Remote,
  ) {
    super(repository.git);
  }

  override async readFile(revision: string, path: string, maxBytes: number): Promise<Buffer | null> {
    const name = fileName(revision, path);
    const found = name ? await this.repository.objects.read(name, maxBytes) : null;
    if (found?.type !== 'blob') return null;
    if (found.content) return found.content;
    throw tooLarge(path, maxBytes);
  }

  async fetchBase(branch: string) {
    const ending = `\t${branchRef(branch)}`;
    const line = (await this.recentListing()).split('\n').find((line) => /^\w+\t/.test(line) && line.endsWith(ending));
    return this.repository.fetcher.branch(this.remote, branch, line?.split('\t')[0]);
  }

  async fetchTags(): Promise<void> {
    const { layout, fetcher } = this.repository;
    const listing = this.listed?.listing ?? (await this.list());
    await updateTags(layout, listing, (ids) => withRetries(() => fetcher.objects(this.remote, ids)));
  }

  async listedDefaultBranch(): Promise<string | null> {
    return headBranchIn(this.listed?.listing ?? (await this.list()));
  }

  private async list(): Promise<string> {
    this.listed = { listing: await this.repository.fetcher.list(this.remote), at: performance.now() };
    return this.listed.listing;
  }

  private async recentListing(): Promise<string> {
    const { listed } = this;
    return listed && performance.now() - listed.at < LISTING_LIFE_MS ? listed.listing : this.list();
  }

  fetchBranch(branch: string, from = this.remote) {
    return this.repository.fetcher.branch(from, branch);
  }

  async fetchCommit(commit: string): Promise<boolean> {
    try {
      await this.repository.fetcher.objects(this.remote, [objectId(commit)]);
    } catch (error) {
      // Git fails alike for a missing object and a broken connection, and this tells them apart.
      await this.defaultBranch().catch(() => Promise.reject(error));
      return false;
    }
    return (await this.git.text(['cat-file', '-t', commit])) === 'commit';
  }

  async listFolder(commit: string, folder: string): ReturnType<Mirror['listFolder']> {
    const records = await this.git.records(['ls-tree', '-r', '-l', '-z', objectId(commit)]);
    return records.flatMap((record) => {
      const [, mode = '', size, path = ''] = /^(\d+) \w+ \w+ +(\S+)\t(.*)$/s.exec(record) ?? [];
      return path.startsWith(folder && `${folder}/`) ? { path, mode, size: Number(size) || 0 } : [];
    });
  }

  async defaultBranch() {
    const listing = await this.list();
    const branch = headBranchIn(listing);
    if (branch) return branch;
    const problem = /\tHEAD$/m.test(listing)
      ? 'is on no branch (its HEAD is detached); check out a branch, or name the base branch'
      : 'has no commit on its default branch; make a first commit, or name another base branch';
    throw new PullwrightError('unknown_branch', `${this.remote.url} ${problem}.`);
  }

  branches() {
    return this.repository.fetcher.branches(this.remote);
  }

  deleteBranch(branch: string) {
    return deleteBranch(this.repository, this.remote, branch);
  }

  async fetchCommits(commits: string[]): Promise<void> {
    for (const commit of commits) await this.repository.fetcher.objects(this.remote, [objectId(commit)]);
  }

  fileStats(from: string, to: string) {
    return fileStats(this.git, from, to);
  }

  filePatch(from: string, to: string, path: string) {
    return filePatch(this.git, from, to, path);
  }

  async checkout({ taskId, commit, branch }: Parameters<Mirror['checkout']>[0]): Promise<Workspace> {
    const { id, layout } = this.repository;
    branchRef(branch);
    layout.ensure();
    const occupancy = { repositoryId: id, taskId, branch, base: objectId(commit), published: commit };
    const ready = await acquire(this.repository, occupancy);
    // Only now is the commit known to exist: a ref to a missing one would fail every later fetch.
    writeRef(layout.mirror, `${pinsOf(taskId)}/${commit}`, commit);
    const slot = new Slot(join(layout.held, `${uniqueName()}-${digest(taskId)}`), this.git);
    renameSync(ready.root, slot.root);
    return new GitWorkspace(this.repository, this.remote, slot, occupancy);
  }

  async trialMerge(ours: string, theirs: string): Promise<string[]> {
    const { repository } = this;
    const occupancy = { repositoryId: repository.id, taskId: '', branch: '', base: objectId(ours), published: ours };
    const slot = await acquire(repository, occupancy);
    try {
      return (await merge(slot, { ours, theirs })).conflicts;
    } finally {
      await recycle(repository, slot.root);
    }
  }

  async asOf(commit: string, { isolated }: { isolated: boolean }): Promise<PastMirror> {
    const store = isolated ? await isolatedStore(this.repository, objectId(commit)) : this.repository;
    const head = async () => commit;
    return Object.assign(new GitMirror(store, this.remote), {
      fetchBase: head,
      fetchBranch: head,
      fetchTags: async () => {},
      listedDefaultBranch: async () => null,
      fetchCommit: async (wanted: string) => wanted === commit,
      fetchCommits: async () => {},
      dispose: async () => (isolated ? removeTree(store.layout.root) : undefined),
    });
  }

  async unpin(taskId: string): Promise<void> {
    await rm(join(this.repository.layout.mirror, pinsOf(taskId)), { recursive: true, force: true });
  }
}
