import type { Proposal } from '../../contract/index.js';

/** A commit, or a working tree. */
export interface RepositoryFiles {
  paths: string[];
  /** Null when it is absent. Throws past the limit. */
  read(path: string, maxBytes: number): Promise<Buffer | null>;
}

export type LeftOut = Proposal['leftOut'][number];

/** One shell step of a CI job or a devcontainer. */
export interface Step {
  run: string;
  name: string;
  /** From the repository's root, which is `.`. */
  folder: string;
  env: Record<string, string>;
  /** Why it cannot be taken. */
  problem?: string;
  /** The steps after it work on other files than the repository's. */
  alters?: boolean;
}

export interface Job {
  source: string;
  name: string;
  steps: Step[];
  /** `setup` prepares a place to work in. `lint` runs on branches and not on pull requests, so only its linters count. */
  purpose: 'checks' | 'setup' | 'lint';
}
