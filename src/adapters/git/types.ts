import type { Readable } from 'node:stream';
import type { Finding, Mount } from '../../contract/index.js';
import type { AddedLine } from '../../platform/secrets/index.js';

export interface Remote {
  /** An address without credentials, or the path of a local repository. */
  url: string;
  /** The value of the Authorization header. Asked before each network call, since tokens expire. */
  authorization?(): Promise<string>;
  /** Drops a token that was refused. Absent where no other can be had. */
  renew?(): Promise<void>;
  /** An address by which the forge knows our account, for commits when none is configured. */
  accountEmail?(): Promise<string>;
}

export interface FileChange {
  path: string;
  status: 'added' | 'modified' | 'deleted';
}

export interface FileStats extends FileChange {
  /** Both are null for a binary file. */
  additions: number | null;
  deletions: number | null;
}

/** What a sandbox's clone knows of the forge, besides the mirror's tags. */
export interface Origin {
  /** Heads that the mirror has, by branch. */
  branches: Map<string, string>;
  /** One of those. */
  defaultBranch: string | null;
  /** Which Git LFS files to fetch. */
  wantsLfs: ((path: string) => boolean) | null;
  /** Hears of each submodule and LFS file that could not be had. */
  notice(message: string): Promise<void>;
}

export interface Snapshot {
  tree: string;
  /** What git cannot store. */
  refused: string[];
  /** New folders of installed dependencies that no `.gitignore` covers. They are not in the tree either. */
  dependencies: string[];
}

/** Reading history. Revisions are object ids of commits or trees. */
export interface History {
  /** Null when it is absent. A link is followed only within the tree. Throws `too_large`. */
  readFile(revision: string, path: string, maxBytes: number): Promise<Buffer | null>;
  /** All of them, or those at or below `paths`. */
  listFiles(revision: string, paths?: string[]): Promise<{ path: string; mode: string; blob: string; size: number }[]>;
  /** Of all files. Much quicker than `listFiles`, which opens each for its size. */
  listPaths(revision: string): Promise<string[]>;
  /** Those of a few paths that it has. */
  existing(revision: string, paths: string[]): Promise<string[]>;
  /** The contents of blobs that `listFiles` named, all in memory at once. */
  readBlobs(blobs: string[]): Promise<Map<string, Buffer>>;
  changes(from: string, to: string): Promise<FileChange[]>;
  /** Of binary files too, and whatever `.gitattributes` says. With several `from`, only lines new to them all. */
  addedLines(from: string[], to: string): AsyncIterable<AddedLine>;
  /** Those of these texts, each within one line, that some file of these revisions holds. */
  findTexts(revisions: string[], texts: string[]): Promise<Set<string>>;
  /** The text files under a folder that hold this text. */
  filesHolding(revision: string, text: string, folder: string): Promise<string[]>;
  diff(from: string, to: string): Readable;
  mergeBase(one: string, other: string): Promise<string | null>;
  /** A commit is its own ancestor, and one that the store lacks is nobody's. */
  isAncestor(ancestor: string, commit: string): Promise<boolean>;
  /** The commit that was last merged into the line of first parents between these two, if any was. */
  lastMerged(from: string, to: string): Promise<string | null>;
  /** Newest first. */
  log(
    commit: string,
    limit: number,
    only?: { firstParents?: boolean; notIn?: string },
  ): Promise<{ commit: string; parents: string[]; authorEmail: string; message: string }[]>;
  treeOf(commit: string): Promise<string>;
}

/** Holds only what the forge has. Safe to use from many tasks and processes at once. */
export interface Mirror extends History {
  /** Fetches a branch and gives its head, or null when the remote has no such branch. `from` may be a fork. */
  fetchBranch(branch: string, from?: Remote): Promise<string | null>;
  /** The same, but content with the head that this very object has just seen. */
  fetchBase(branch: string): Promise<string | null>;
  /** Makes the tags those that this object last saw. */
  fetchTags(): Promise<void>;
  /** The default branch that this object last saw, if the remote has one. */
  listedDefaultBranch(): Promise<string | null>;
  /** Fetches by id, without keeping it from being collected. False when the remote has no commit with that id. */
  fetchCommit(commit: string): Promise<boolean>;
  /** Everything under a folder ('' is the root), links and submodules too, by its path from the root. */
  listFolder(commit: string, folder: string): Promise<{ path: string; mode: string; size: number }[]>;
  /** Asks the remote; for a local repository, its current branch. */
  defaultBranch(): Promise<string>;
  /** Asks the remote for their names. */
  branches(): Promise<string[]>;
  /** Deletes a branch of the remote. One that is absent is no error. */
  deleteBranch(branch: string): Promise<void>;
  /** Fetches these commits by id, whichever branch has them; nothing keeps them from being collected later. */
  fetchCommits(commits: string[]): Promise<void>;
  fileStats(from: string, to: string): Promise<FileStats[]>;
  filePatch(from: string, to: string, path: string): AsyncIterable<Buffer>;
  /** A workspace holding that commit, which stays pinned until `unpin`. `branch` is what git shows inside. */
  checkout(options: { taskId: string; commit: string; branch: string }): Promise<Workspace>;
  unpin(taskId: string): Promise<void>;
  /** The paths that a merge of two related commits leaves in conflict. `tidy` removes what a kill leaves of it. */
  trialMerge(ours: string, theirs: string): Promise<string[]>;
  /**
   * The repository as if every branch ended at this commit, which this mirror must have. With `isolated`, it has a store
   * and workspaces of its own, with no tag and no object that the commit does not reach.
   */
  asOf(commit: string, options: { isolated: boolean }): Promise<PastMirror>;
}

export interface PastMirror extends Mirror {
  /** Removes an isolated store with its workspaces. `tidy` does so after a crash. */
  dispose(): Promise<void>;
}

/** A task's files, and a private object store on the host. While a sandbox runs in it, only `liveTree` may read the files. */
export interface Workspace extends History {
  readonly taskId: string;
  /** The host folder with the files. */
  readonly path: string;
  /** The commit that was checked out. */
  readonly base: string;
  /** It is as it was checked out: not entered, restored or reopened since. */
  readonly isUntouched: boolean;
  /** For later sandboxes, and those of later forks. */
  setOrigin(origin: Origin): void;
  /** Before each sandbox: writes a fresh throwaway `.git` at `base`, and gives the read-only mounts that it needs. */
  enter(): Promise<Mount[]>;
  /**
   * Takes over what only the agent's index says, from the output of `listStaged`: submodules, modes, and ignored files
   * that were added or removed. Submodules that it does not list are as in `start`. Gives the paths that stay out.
   */
  applyStaged(listing: string, start: string): Promise<string[]>;
  /** The files as a tree, whatever the agent did to `.git`. New and edited LFS files are in it whole. */
  snapshot(): Promise<Snapshot>;
  /** A tree with pointers in the place of those. Later forks get their content. */
  withLfsPointers(parents: string[], files: string): Promise<string>;
  /** Before `push`: uploads the commit's new LFS files from the tree `files`. Throws like `push`. */
  pushLfs(options: { commit: string; parents: string[]; files: string; branch: string; to?: Remote }): Promise<void>;
  /** The same while a sandbox is writing them. Null when one file, or the new files together, are over the limit. */
  liveTree(maxBytes: number): Promise<string | null>;
  /** Makes the files those of this revision. Ignored files stay. */
  restore(revision: string): Promise<void>;
  /** The tree `onto`, with these paths as they are in `from`, or absent if they are absent there. `texts` are written too. */
  overlay(onto: string, from: string, paths: string[], texts?: Map<string, string>): Promise<string>;
  /** Signed when there is a signing key, unless it is only a `snapshot`. */
  commit(options: {
    tree: string;
    parents: string[];
    message: string;
    snapshot?: boolean;
    signOff?: boolean;
  }): Promise<string>;
  /** Whether its author is the one that `commit` writes, or wrote before the account's address was used. */
  isOwnCommit(commit: string): Promise<boolean>;
  /** A three-way merge of trees. Conflicted files hold markers. `base` defaults to the merge base. */
  merge(options: { ours: string; theirs: string; base?: string }): Promise<{ tree: string; conflicts: string[] }>;
  /** A git bundle of these commits, without what their published ancestors have. Null when over the limit. */
  bundle(commits: string[], published: string[], maxBytes: number): Promise<Buffer | null>;
  unbundle(bundle: Buffer): Promise<void>;
  /**
   * A second, clean workspace holding exactly this commit, for checks. It is never listed as held. One of a commit
   * that `isPublished` takes nothing from this workspace, and may be made while this one is in use.
   */
  fork(commit: string, options?: { isPublished?: boolean }): Promise<Workspace>;
  /**
   * Moves the branch only from `expectedHead` (null: it must not exist), and only forward. Succeeds if the branch
   * already has the commit. Throws `push_stale`, `PushRefused`, `git_unauthorized` or `git_unavailable`.
   */
  push(options: { commit: string; branch: string; expectedHead: string | null; to?: Remote }): Promise<void>;
  /** Gives the files up, to be removed or cleaned for another task. */
  release(): Promise<void>;
  /** Releases a fork without the wait, which falls to this workspace's `release`. */
  releaseFork(fork: Workspace): void;
}

export interface Git {
  mirror(repositoryId: string, remote: Remote): Mirror;
  /** Workspaces on this machine that were checked out and not released, by this process or one that died. */
  held(): Promise<{ repositoryId: string; taskId: string }[]>;
  /** One of those (the oldest, if the task has several), with its files as they were left; null if there is none. */
  reopen(repositoryId: string, remote: Remote, taskId: string): Promise<Workspace | null>;
  /** After a failure: if the repository's mirror is damaged, empties it to be fetched anew, and gives true. */
  repair(repositoryId: string): Promise<boolean>;
  /** Collects garbage in idle mirrors, and removes day-old spare workspaces and what dead processes left of forks. */
  tidy(): Promise<void>;
  diagnose(): Promise<Finding[]>;
}
