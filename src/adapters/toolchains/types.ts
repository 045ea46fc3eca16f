import type { Mount } from '../../contract/index.js';
import type { History } from '../git/index.js';
import type { SandboxProvider } from '../sandboxes/index.js';

/** What one place in a repository says about the version of one tool. */
export interface VersionRequest {
  tool: string;
  /** Semver ranges or Rust channels. Any of them will do, and the first is downloaded. */
  ranges: string[];
  /** In order of precedence: a version file, CI's setup steps, a lock file's format, a manifest's range, a command. */
  kind: 'file' | 'ci' | 'lock' | 'range' | 'command';
  /** The file that says so. */
  origin: string;
  /** It moves with time, as `lts/*` does, so no single version was promised. */
  floating?: boolean;
}

/** One version of a tool that a sandbox can use. */
export interface Installation {
  tool: string;
  version: string;
  /** Folders for the PATH inside. None for what the sandbox finds by default. */
  path: string[];
  mounts: Mount[];
  env: Record<string, string>;
  /** The versions of Node that it runs on, for a package manager that is written in JavaScript. */
  nodeRange?: string;
}

/** The kind of sandbox that tools are for. What runs on the host need not run in an image. */
export interface Platform {
  provider: SandboxProvider;
  image?: string;
}

export type RepositoryFiles = Pick<History, 'existing' | 'readFile'>;

export interface ToolchainQuery extends Platform {
  /** A task's sandboxes get the same answer to the same requests, and try a download once. */
  taskId: string;
  files: RepositoryFiles;
  /** The commit or tree that the sandbox holds. */
  revision: string;
  /** The shell text of setup and checks. A package manager that it calls is provided. */
  commands: string[];
  /** The instance's own allowlist, which opens a download host on a private address. */
  instanceAllow: string[];
  signal: AbortSignal;
  /** Called with a sentence before each download. */
  onInstall(message: string): void;
}

export interface Toolchain {
  mounts: Mount[];
  /** Goes before the sandbox's own PATH. */
  path: string[];
  env: Record<string, string>;
  /** Names the chosen versions and where they are; empty when the repository asks for none. */
  key: string;
  /** Sentences on the versions that are as asked, for the timeline. */
  used: string[];
  /** Sentences for the pull request, on what was passed over or replaced by something as good. */
  notes: string[];
  /** Sentences on versions whose lack may change what the checks say. Each is a concern. */
  unavailable: string[];
}

export interface Toolchains {
  /**
   * Installs what is missing. `isFirstUse` is false when the task has had this answer before. Rejects only when the
   * signal is aborted, or git or the sandbox does not work.
   */
  provide(query: ToolchainQuery): Promise<Toolchain & { isFirstUse: boolean }>;
  /** Removes versions that have long gone unused. */
  sweep(): Promise<void>;
}
