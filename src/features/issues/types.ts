import type { Repository } from '../../contract/index.js';
import type { ExtensionRequest, Extensions } from '../../domain/extensions/index.js';
import type { Task, TaskOverrides } from '../../engine/tasks/index.js';

export interface Submission {
  repository: Repository;
  /** Its first line is the title. */
  instruction: string;
  baseBranch?: string | null;
  agent?: string | null;
  model?: string | null;
  effort?: string | null;
  overrides?: TaskOverrides;
  /** The same key with another request is a `conflict`. */
  idempotencyKey?: string;
  requestedBy?: string;
  reservedFor?: string;
  /** Sealed for this submission's first task alone. */
  profile?: { request: ExtensionRequest; extensions: Extensions };
}

export type FollowUp = Pick<Submission, 'instruction' | 'agent' | 'model' | 'overrides' | 'requestedBy'>;

export interface Revert {
  /** The start of the commit that the branch must be at. */
  expectedHead?: string;
  requestedBy?: string;
}

export interface Intake {
  /** Watches a repository and creates the trigger label. Issues already labelled start only with `backfill`. */
  addRepository(
    source: string,
    options: { forge?: string; backfill: boolean },
  ): Promise<{ repository: Repository; alreadyLabelled: { number: number; title: string; url: string }[] }>;
  /** Checks the agent and the base, and makes exactly one task. */
  submit(submission: Submission): Promise<{ task: Task; created: boolean }>;
  /** More work on the pull request or branch of that task. Throws `conflict` where there is none to work on. */
  followUp(task: Task, request: FollowUp): Promise<Task>;
  /** Signs and queues the undoing of that task's commit. */
  revert(task: Task, request: Revert): Promise<Task>;
  /** Checks and stores a delivery. Throws `unauthenticated` for a bad signature, `not_found` with no secret set. */
  receiveWebhook(headers: Headers, body: Buffer): Promise<void>;
  /** Starts polling, and working off stored deliveries. */
  start(): void;
  stop(): Promise<void>;
}
