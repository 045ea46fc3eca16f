import type { ForgeRepository } from '../../adapters/forges/index.js';
import type { Mirror, Remote, Workspace } from '../../adapters/git/index.js';
import type {
  CancelReason,
  Concern,
  InterruptReason,
  JobName,
  Proposal,
  Repository,
  Trial,
} from '../../contract/index.js';
import type { Workflow } from '../../domain/repo-config/index.js';
import type { Database } from '../../platform/database/index.js';
import type { AgentRun } from '../runs/index.js';
import type { Task, Wait } from '../tasks/index.js';

/** Where the work starts, and where it lands. */
export type Target =
  /** Cut from the base. A task that resumes keeps the name that it had. */
  | { kind: 'new_branch'; branch: string }
  /** Continued from its head. `remote` is a fork's. A push made meanwhile is merged in, or with `fixedHead` refused. */
  | { kind: 'existing_branch'; branch: string; remote?: Remote; fixedHead?: boolean }
  /** Only the agent's answer counts: its changes are dropped. */
  | { kind: 'read_only'; branch: string; remote?: Remote };

export interface Checkout {
  workspace: Workspace;
  workflow: Workflow;
  /** The head of the base branch, from which the workflow was read. */
  baseCommit: string;
}

/** Tries a proposal on the base, by default the one that is worked out from its files, and stores the result. */
type TryChecks = { tryChecks(proposal?: Proposal): Promise<Trial> };

export interface Arrangement {
  needsAgent: boolean;
  /** Makes the published commit a merge of this one. */
  mergeParent?: string;
  /** Files that must hold no conflict marker before anything is published. */
  conflicts?: string[];
}

/** Why a job ends its task short of what was asked. What is published stays, as incomplete. */
export interface Stop {
  reason?: InterruptReason;
  message: string;
}

export interface Delivery {
  pullRequest?: { number: number; url: string };
  /** The pull request's own tasks wait for this one, which may still update its proof and its issue's label. */
  serialKey?: string;
  /** Run the same task again, from a fresh assignment, instead of completing it. */
  again?: { at: number; message: string };
  stop?: Stop;
  /** Joins the transaction in which the worker lets go of the task, so it is committed exactly once. */
  settle?(trx: Database): Promise<void>;
}

/** One task's work, as its job type describes it. Made anew each time that the task starts or resumes. */
export interface Assignment {
  baseBranch: string;
  target: Target;
  /** A clause that says which of its text or code comes from someone without write access. */
  outsider?: string | null;
  /** As if the base had no `.propr/workflow.yml`. */
  ignoresWorkflowFile?: boolean;
  /** Changes the files before any agent runs, as a merge or a revert does. */
  arrange?(checkout: Checkout & TryChecks): Promise<Arrangement>;
  /** What is asked. The pipeline adds the repository's instructions, its checks and the constraints. */
  request(checkout: Checkout & { conflicts: string[] }): Promise<string>;
  /** The user's own words, to search the repository by. Default: the task's `input.request`, or else the request. */
  topic?: string;
  /** Sections that end the prompt, on how to write the final message. */
  answerForm?(checkout: Checkout): Promise<string>;
  attachments?(): Promise<{ name: string; content: Buffer }[]>;
  /** What is wrong with the agent's final answer, if anything: it gets one more try, and then the task fails. */
  answerProblem?(answer: string): string | null;
  /** More for each agent run, such as a session to continue. */
  runOptions?(): Promise<Partial<AgentRun>>;
  /** After a passing fault of the provider the task waits this long and goes on, instead of failing. */
  outagePauseMs?: number;
  /** The concerns about earlier commits of the branch that a new proof cannot clear. */
  earlierConcerns?(branch: string): Promise<Concern[]>;
  commitMessage(task: Task): string;
  /**
   * After the push; `task.commit` is null when there was nothing to push. `task` already has the summary, usage,
   * proof and outcome, and for incomplete work `terminalReason` and `error`. Calling it again is harmless, and brings
   * the pull request's proof up to date.
   */
  deliver(task: Task, checkout: Checkout & TryChecks): Promise<Delivery>;
}

export interface JobContext {
  task: Task;
  repository: Repository;
  forge: ForgeRepository;
  mirror: Mirror;
  /** Adds to the timeline, with `data.message` as a sentence. */
  record(type: string, data: Record<string, unknown>): Promise<void>;
}

/** A small description laid over the one pipeline. Transient errors that it throws are retried. */
export interface JobType {
  name: JobName;
  /** Whether a lost worker or a passing provider error starts a replacement. */
  replaceable: boolean;
  /** After a lost worker the same task goes on, instead of failing. */
  survivesWorker?: boolean;
  /** Without conflicts it uses no model: it waits for none, and failed checks are only reported. */
  agentOnlyForConflicts?: boolean;
  /** Reads the forge afresh: why the work is no longer wanted, or null. Asked before each start and replacement. */
  withdrawal(context: JobContext): Promise<CancelReason | null>;
  /** Asked before each start that would run an agent: a reason to wait or to end instead, or null. */
  hold?(context: JobContext): Promise<{ wait: Wait } | { stop: Stop } | null>;
  assign(context: JobContext): Promise<Assignment>;
  /** Tells the forge, through the outbox, in the transaction of every change to the task. Uses only the database. */
  announce(trx: Database, task: Task): Promise<void>;
}
