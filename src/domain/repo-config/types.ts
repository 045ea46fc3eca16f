import type { InferredChecks } from '../../contract/index.js';

/** A repository's rules, read from one commit of its base branch, with defaults filled in. */
export interface Workflow {
  hooks: {
    afterCreate: string | null;
    beforeRun: string | null;
    afterRun: string | null;
    beforeRemove: string | null;
    timeoutMs: number;
  };
  /** The text of `.propr/setup.sh`. */
  setupScript: string | null;
  /** The text of the instructions file. */
  instructions: string | null;
  validation: string[];
  /** False when the file has no `validation`. With `validation: []` it is true, and nothing is worked out. */
  listsValidation: boolean;
  /** Set when `validation` was worked out, because the base has none. */
  inferred: InferredChecks | null;
  /** Globs of the JUnit XML or TAP files that the checks write. */
  testReports: string[];
  /** Plain variables for setup, the agent and the checks. */
  env: Record<string, string>;
  /** Globs of the LFS files to fetch. */
  lfs: string[];
  signOff: boolean;
  format: string[];
  fixCi: boolean;
  updateBranch: boolean;
  network: { mode: 'open' | 'restricted' | null; allow: string[] };
  limits: {
    maxParallelTasks: number | null;
    maxCostUsd: number | null;
    maxRepairRounds: number;
    checkTimeoutMs: number;
  };
  protectedPaths: string[];
  autoMerge: { enabled: boolean; method: 'merge' | 'squash' | 'rebase'; protectedPaths: string[] };
  /** What the agent is to capture for reviewers. */
  previews: { types: string[]; instructions: string | null } | null;
}

/** Reads a file of the base commit: null when absent, `too_large` past the limit. */
export type ReadBaseFile = (path: string, maxBytes: number) => Promise<Buffer | null>;
