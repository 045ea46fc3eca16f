import type {
  CancelReason,
  JobName,
  LlmMetrics,
  Outcome,
  TaskDetail,
  TaskEvent,
  TaskState,
  TaskSummary,
  WorkItemKind,
} from '../../contract/index.js';
import type { Database } from '../../platform/database/index.js';
import type { ItemAddress } from './owner.js';

/** Choices for one task that win over the repository's and the instance's. */
export interface TaskOverrides {
  maxCostUsd?: number;
  /** Whoever set that cap may not go above the repository's or the instance's. */
  capOnlyLowers?: boolean;
  agentCommand?: string;
  /** It waits for its own agent, and is never handed to another. */
  noFallback?: boolean;
  sandbox?: string;
  networkMode?: 'open' | 'restricted';
  /** Publish past a secret scanner's findings. */
  allowSecret?: boolean;
  /** The numbers of single findings of the secret scan to publish past. */
  allowFindings?: number[];
}

export type WaitReason =
  | 'usage_limit'
  | 'daily_budget'
  | 'capacity'
  | 'disk'
  | 'worker'
  | 'forge'
  | 'connection'
  | 'machine'
  | 'restart'
  | 'job';
export type ReplacementCause = 'infra_lost' | 'provider_error';

export interface Task extends TaskSummary {
  itemKind: WorkItemKind;
  /** Shared by the tasks that continue one another's files. */
  workId: string;
  /** The job type's own data. */
  input: Record<string, unknown>;
  overrides: TaskOverrides;
  effort: string | null;
  triggerLabel: string | null;
  /** The pull request that the task works on, as opposed to one that it opened. */
  targetPullNumber: number | null;
  /** The login of whoever asked. */
  requestedBy: string | null;
  /** Shared by an attempt and its automatic replacements. A person's retry starts a new lineage. */
  lineageRootId: string;
  /** Why a task that was started is queued or waiting again. */
  waitReason: WaitReason | null;
  /** It failed, and whether it is replaced is not yet decided: hold back the alert. */
  pendingReplacement: ReplacementCause | null;
  /** Sentences that a reviewer must see, such as which protected paths were left out. */
  notes: string[];
  /** The commit that the published change is measured from. */
  baseCommit: string | null;
  /** A clause that says which words of a bot or an outsider its agent was given. */
  outsider: string | null;
  /** Hosts that an administrator allowed for this task. */
  approvedHosts: string[];
}

export interface NewTask {
  jobType: JobName;
  /** The work item that it is an attempt at: one that is known, or one in the task's repository that may be new. */
  item: { kind: WorkItemKind; id: string } | ItemAddress;
  repository: { id: string; name: string };
  title: string;
  input: Record<string, unknown>;
  agent: string | null;
  model: string | null;
  /** Null means the repository's default branch when the task starts. */
  baseBranch: string | null;
  effort?: string | null;
  issueKey?: string;
  targetPullNumber?: number;
  triggerLabel?: string;
  requestedBy?: string;
  overrides?: TaskOverrides;
  correlationId?: string;
  /** A second task with the same key is not made: the first is returned. */
  idempotencyKey?: string;
  /** Tasks with the same key run one after the other. */
  serialKey?: string;
  /** It starts no sooner than this. */
  notBefore?: number;
  /** Only the worker with this id may take it. */
  reservedFor?: string;
}

export interface TaskFilter {
  /** Absent means all. */
  repositoryIds?: string[];
  states?: readonly TaskState[];
  outcomes?: readonly Outcome[];
  jobType?: JobName;
  itemId?: string;
  issueKey?: string;
  issueNumber?: number;
  targetPullNumber?: number;
  /** The pull request that the task published to. */
  pullNumber?: number;
  lineageRootId?: string;
  correlationId?: string;
  agent?: string;
  /** Part of the title, in any letter case. */
  search?: string;
  /** For paging: only tasks older than the one with this id. */
  before?: string;
  /** Only the task with this id, and newer ones. */
  oldest?: string;
  limit?: number;
}

export interface RetryOptions extends Pick<TaskOverrides, 'allowSecret' | 'allowFindings' | 'maxCostUsd'> {
  requestedBy?: string;
  /** In place of the task's own. */
  routing?: { agent: string; model: string | null };
  /** Leaves the saved work and its branch behind. */
  startsOver?: boolean;
}

/** Called in the transaction of every change of state, publication or replacement decision. */
export type TaskListener = (trx: Database, task: Task) => Promise<void>;

/** Methods that take `db` can join the caller's transaction. */
export interface Tasks {
  create(task: NewTask, db?: Database): Promise<{ task: Task; created: boolean }>;
  /** By id, or by a start of it that only one task has. Throws `not_found`. */
  get(id: string, db?: Database): Promise<Task>;
  detail(id: string): Promise<TaskDetail>;
  /** Newest first. */
  list(filter: TaskFilter, db?: Database): Promise<Task[]>;
  /** Oldest first, after that event id. */
  events(id: string, after?: number): Promise<(TaskEvent & { id: number })[]>;
  /** Adds to the timeline without changing state. */
  record(id: string, type: string, data: Record<string, unknown>, db?: Database): Promise<void>;
  /** Ends a task and its sandbox. One that has ended is returned as it is. */
  cancel(id: string, reason: CancelReason, db?: Database): Promise<Task>;
  /** A new, linked task that continues from the saved work. Throws `conflict` for one that is active or was retried. */
  retry(id: string, options: RetryOptions, db?: Database): Promise<Task>;
  /** For a pull request that is opened after its task has ended, as a race's is. */
  attachPullRequest(id: string, pullRequest: { number: number; url: string }, db?: Database): Promise<void>;
  /** Allows a host for this task and those that continue it; a running one can connect at once. */
  approveHost(id: string, host: string): Promise<Task>;
  /** Ends the wait of the tasks that wait for this signal. Every wait answers to its reason, unless it names a signal. */
  signal(name: string): Promise<void>;
  /** Ends one task's wait, whatever it is for. */
  wake(id: string): Promise<void>;
  metrics(repositoryIds?: string[]): Promise<LlmMetrics>;
}
