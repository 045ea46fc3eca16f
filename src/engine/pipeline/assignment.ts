import type { Remote, Workspace } from '../../adapters/git/index.js';
import type { Concern, InterruptReason, Proposal, Trial } from '../../contract/index.js';
import type { Workflow } from '../../domain/repo-config/index.js';
import type { Database } from '../../platform/database/index.js';
import type { Message } from '../conversation/index.js';
import type { AgentRun, ChecksRun, LateChange } from '../runs/index.js';
import type { Task } from '../tasks/index.js';
import type { Material } from './material.js';

/** Where a change starts, and where it lands. */
export type ChangeTarget =
  /** Cut from the base. A task that resumes keeps the name that it had. */
  | { kind: 'new_branch'; branch: string }
  /** Continued from its head. `remote` is a fork's. A push made meanwhile is merged in, or with `fixedHead` refused. */
  | { kind: 'existing_branch'; branch: string; remote?: Remote; fixedHead?: boolean };

export type Target = ChangeTarget | { kind: 'read_only'; branch: string; remote?: Remote; commit?: string };

export interface Checkout {
  workspace: Workspace;
  workflow: Workflow;
  /** The head of the base branch, from which the workflow was read. */
  baseCommit: string;
}

/** Tries a proposal on the base, by default the one that is worked out from its files, and stores the result. */
export type TryChecks = { tryChecks(proposal?: Proposal): Promise<Trial> };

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

/** What a job has at hand while it words its request. */
export interface Asking {
  /** Takes the files that go with the prompt. */
  material: Material;
  /** The pipeline adds these to the prompt itself. */
  messages: Message[];
}

/** What both shapes of job tell the pipeline. */
export interface Brief {
  /** By default the task's, or else the repository's default branch. */
  baseBranch?: string;
  /** A clause that says which of its text or code comes from someone without write access. */
  outsider?: string | null;
  /** As if the base had no `.propr/workflow.yml`. */
  ignoresWorkflowFile?: boolean;
  /** Changes the files before any agent runs, as a merge or a revert does. */
  arrange?(checkout: Checkout & TryChecks): Promise<Arrangement>;
  /** What is asked. The pipeline adds the repository's instructions, its checks and the constraints. */
  request(checkout: Checkout & Asking & { conflicts: string[] }): Promise<string>;
  /** Reads the forge for comments that no poll has seen yet: before the agent starts, and before its work is handed in. */
  listen?(moment: 'start' | 'end'): Promise<unknown>;
  /** The user's own words, to search the repository by. Default: the task's `input.request`, or else the request. */
  topic?: string;
  /** Sections that end the prompt, on how to write the final message. */
  answerForm?(checkout: Checkout): Promise<string>;

  /** All that a job may add to an agent's run. The budget, the redactor and the signal are the pipeline's. */
  agentOptions?(): Promise<Pick<AgentRun, 'session' | 'extensions' | 'stopRequest'>>;
}

/** What a job has at hand to assess the files that were left. */
export interface Assessing extends Checkout {
  task: Task;
  /** An unpublished commit with the files. */
  result: string;
  /** Why the agent did not finish. */
  stop: Stop | null;
  /** Setup and these commands, on a clean checkout of a commit of the workspace. */
  runChecks(commit: string, commands: string[], timeoutMs?: number, lateChange?: LateChange): Promise<ChecksRun>;
  redact(text: string): string;
}

/** Work on a commit of the past, which is assessed in place of being proved and published. */
export interface Past {
  /** It stands in for the head of the base. */
  commit: string;
  /** Keeps all that is newer from the sandboxes: objects, tags and kept setups. */
  isolated: boolean;
  assess(assessing: Assessing): Promise<{ summary: string; settle(trx: Database): Promise<void> }>;
}

/** The shape of job that changes files, and may publish them. */
export interface Change extends Brief {
  target: ChangeTarget;
  past?: Past;
  /** Starts from the commit that this task pushed, with its proof, and only publishes that. */
  adopts?: Task;
  /** What is wrong with the agent's final message, if anything: it gets one more try, and then the task fails. */
  answerProblem?(answer: string): string | null;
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

/** One task's work, whichever its shape. */
export type Assignment = Omit<Change, 'target'> & { baseBranch: string; target: Target };
