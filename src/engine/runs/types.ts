import type { ForgeRepository } from '../../adapters/forges/index.js';
import type { Workspace } from '../../adapters/git/index.js';
import type { Postpone } from '../../adapters/sandboxes/index.js';
import type { Charge, CheckResult, Concern, InterruptReason, Repository, Todo } from '../../contract/index.js';
import type { AgentChoice } from '../../domain/agent-accounts/index.js';
import type { RunExtensions } from '../../domain/extensions/index.js';
import type { Workflow } from '../../domain/repo-config/index.js';
import type { Redactor } from '../../platform/secrets/index.js';
import type { LogWriter } from '../logs/index.js';
import type { CheckTests, TestResult } from '../test-results/index.js';
import type { StagedSetup } from './staged-setup.js';

/** The id of the blob that setup left at each path that it changed; zeros for a file that it deleted. */
export type SetupChanges = Record<string, string>;

/** A commit whose files replace the workspace's only once the network is closed. */
export interface LateChange {
  commit: string;
  /** A git bundle of it. */
  bundle: Buffer;
  /** Removes what the first setup left in the workspace. */
  cleans: boolean;
}

/** What any sandbox of a task needs. */
export interface RunContext {
  task: { id: string; correlationId: string; baseBranch?: string | null };
  repository: Repository;
  forge: ForgeRepository;
  workflow: Workflow;
  workspace: Workspace;
  /** The files are exactly the base branch's, so what setup leaves may be kept. */
  pristine: boolean;
  /** For a workspace whose files are published: what earlier setups changed in it, and where to note this one's. */
  setupChanges?: { known: SetupChanges; save(changes: SetupChanges): Promise<void> };
  /** Gets the output of `listStaged`, once the agent has ended. */
  onStaged?(listing: string): void;
  /** An outsider may have written the files, so they run without the repository's secrets. */
  fromFork?: boolean;
  /** A clause that says which of the task's text or code comes from someone without write access. */
  outsider?: string | null;
  /** No maintainer has accepted the commands, so they get neither the repository's secrets nor a token of the forge. */
  confined?: boolean;
  /** The files are of an earlier time. The network closes after setup, and caches are shared only within `cacheScope`. */
  past?: { cacheScope: string };
  /** For checks of the past. */
  lateChange?: LateChange;
  /** Overrides of `pullwright run`. */
  sandbox?: string;
  networkMode?: 'open' | 'restricted';
  /** Ends the sandbox at once. */
  signal: AbortSignal;
  /** The task's own; the run adds the secrets that it learns. */
  redactor: Redactor;
  log: LogWriter;
  /** Adds to the timeline, with `data.message` as a sentence. Never rejects. */
  record(type: string, data: Record<string, unknown>): Promise<void>;
  /** Gives the task a reason why a person should look at its change. */
  addConcern(concern: Concern): Promise<void>;
  /** Adds a sentence to the timeline and the pull request that is no reason for concern. */
  addNote(note: string): Promise<void>;
  /** Hosts that an administrator approved while the task runs. */
  approvedHosts(): Promise<string[]>;
  /** Stores a file that the sandbox left in `$PROPR_ARTIFACTS_DIR`. False when the task has no room for it. */
  keepArtifact?(file: { name: string; content: Buffer }): Promise<boolean>;
  onSandboxLost?(reason: string): void;
  stagedSetup?: StagedSetup | null;
  /** Awaited between setup and the first check. */
  beforeChecks?(): Promise<unknown>;
  /** Takes the removal of the run's folders, which otherwise happens before it returns. */
  postpone?: Postpone;
}

/** `heldUsd` is what the run's other requests in flight have reserved. */
export interface Budget {
  /** False while a request of this likely cost must wait for others to end, and once a cap is reached. */
  reserve(usd: number, heldUsd: number): Promise<boolean>;
  /** `byKey` is for a call that a key pays for, however the agent itself is billed. */
  charge(usage: Charge, options?: { heldUsd?: number; byKey?: boolean }): Promise<void>;
  /** A sentence naming the cap that has been reached, or null. */
  exhausted(): Promise<string | null>;
}

/** A CLI's own record of a conversation. */
export interface KeptSession {
  /** The alias of the agent that wrote it. */
  agent: string;
  id: string;
  archive: Buffer;
}

export interface AgentRun extends RunContext {
  agent: AgentChoice;
  model: string | null;
  effort: string | null;
  prompt: string;
  /** For the agent's `instructionsFile`. */
  instructions?: string;
  /** Put read-only in `ATTACHMENTS_DIR`. */
  attachments: { name: string; content: Buffer }[];
  /** Whether to run the workflow's `format` commands after an agent that finished. */
  format: boolean;
  budget: Budget;
  /** The task's extension profile. Checks never get it. */
  extensions?: RunExtensions | null;
  /** Continues the CLI's own session, where it can, and hands it back after the run; null drops it. */
  session?: { kept: KeptSession | null; maxBytes: number; keep(session: KeptSession | null): Promise<void> };
  /** Asked twice a second: an answer stops the agent in good order, and is how the run ends. */
  stopRequest?(): Promise<StopRequest | null>;
  /** Gets the agent's to-do list, redacted, each time that it changes. */
  onTodos?(todos: Todo[]): void;
  /** Called when setup is over and the agent is about to start. */
  onAgentStart(): Promise<void>;
}

export const ATTACHMENTS_DIR = '/opt/propr/attachments';

export type RunEnding =
  | { kind: 'finished' }
  | { kind: 'interrupted'; reason: InterruptReason; message: string }
  | { kind: 'usage_limit'; resetsAt: number | null; message: string }
  /** Its job took the turn back, and the task is queued again with its files. */
  | { kind: 'yielded'; message: string }
  | { kind: 'aborted' }
  | {
      kind: 'failed';
      cause: 'provider_transient' | 'credentials' | 'credit' | 'setup' | 'out_of_memory' | 'agent';
      message: string;
    };

export type StopRequest = Extract<RunEnding, { kind: 'interrupted' | 'yielded' }>;

/** Every text in it is redacted. */
export interface AgentRunResult {
  ending: RunEnding;
  /** The agent's final answer, or the last thing that it said. */
  summary: string;
  sessionId: string | null;
}

export type { TestResult };

export interface CheckRun extends CheckResult, CheckTests {
  durationMs: number;
  /** It failed after a host was denied or could not be reached, so it may pass another time. */
  networkFault: boolean;
}

export interface ChecksRun {
  /** The setup step whose failure kept the checks from running. */
  failedSetup: CheckRun | null;
  /** The setup step that failed on the `lateChange`. The checks ran all the same. */
  failedRebuild?: CheckRun;
  /** One for each `validation` command, in order. */
  checks: CheckRun[];
}

/** Each call starts a sandbox, and returns or throws only when nothing of it is left. One that dies is `sandbox_lost`. */
export interface Runs {
  agent(run: AgentRun): Promise<AgentRunResult>;
  /**
   * Setup, then each `validation` command, with no provider access. After a failed setup, unless tolerated, they are not
   * run. Throws the signal's reason when it is aborted.
   */
  checks(run: RunContext): Promise<ChecksRun>;
  /** Unpacks the kept setup that `checks` would use, if there is one. It lasts until the run's postponed removal. */
  stageSetup(run: RunContext): Promise<StagedSetup | null>;
  /** Removes the sandboxes and homes that dead workers left, and caches that have long gone unused. */
  sweep(): Promise<void>;
}
