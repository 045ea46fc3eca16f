import type { ForgeRepository, PullRequests } from '../../adapters/forges/index.js';
import type { Git, Mirror } from '../../adapters/git/index.js';
import type { Tracker } from '../../adapters/trackers/index.js';
import type { LiveStep, Repository } from '../../contract/index.js';
import type { IntakeParts } from '../../engine/intake/index.js';
import type { reconcileTopic } from '../../engine/work-items/index.js';
import type { Redactor } from '../../platform/secrets/index.js';

export type LiveParts = IntakeParts & Parameters<typeof reconcileTopic>[0] & { git: Git; redactor: Redactor };

export interface LiveRequest {
  /** The scratch repository. */
  source: string;
  agent?: string;
  requestedBy?: string;
  /** The worker that is to run the tasks; by default, any. */
  reservedFor?: string;
  /** Ends the check early. It still cleans up. */
  signal?: AbortSignal;
  onStep?(step: LiveStep): void;
}

/** One run of the check, in one repository. */
export interface Scratch {
  id: string;
  parts: LiveParts;
  request: LiveRequest;
  repository: Repository;
  forge: ForgeRepository;
  pullRequests: PullRequests;
  tracker: Tracker | null;
  mirror: Mirror;
  /**
   * The base of all its tasks. It has a workflow file of its own, so the repository's hooks, `fix_ci` and auto-merge
   * do not apply, and nothing can reach the default branch.
   */
  baseBranch: string;
}
