import {
  type AgentStatus,
  type Concern,
  distinctConcerns,
  type InterruptReason,
  interruptReasons,
  isLasting,
  type Proof,
  reasonDescriptions,
} from '../../contract/index.js';
import type { SecretFinding } from '../../platform/secrets/index.js';
import type { SetupChanges } from '../runs/index.js';
import { NO_PROOF, type Task } from '../tasks/index.js';

/** What a resumed, retried or replaced task needs to go on where the work stopped. It is stored: only add to it. */
export interface Progress {
  /** How the agent failed, where its files are assessed all the same. */
  agentError?: string;
  step: 'arrange' | 'run' | 'prove' | 'publish';
  branch: string;
  /** The commit that the whole change is measured from. */
  origin: string;
  /** The parent of the next commit. */
  parent: string;
  /** Whether the branch is on the forge, at `parent`. */
  branchExists: boolean;
  /** Whether `parent` already holds a published part of this work. */
  partlyPublished: boolean;

  /** A snapshot of what the job did before the agent, such as a merge. */
  arranged: string | null;
  mergeParent: string | null;
  conflicts: string[];

  /** The commit in the saved bundle that holds the files. */
  saved: string | null;
  /** The machine whose workspace holds newer files than the bundle. */
  unsavedOn: string | null;
  /** They are over the limit of what the database takes, so no other machine can go on from them. */
  isTooLarge?: boolean;
  /** What setup changed in the agent's files. It is not published unless the agent changes it too. */
  setupChanges?: SetupChanges;
  /** The commit to publish. */
  candidate: string | null;

  /** What the next agent run is told about the ones before it. */
  handover: string | null;
  summary: string;
  /** What the last agent run said of its work. */
  agentStatus: AgentStatus;
  interruption: { reason: InterruptReason; message: string } | null;
  answerRepaired: boolean;
  heldForSecret: boolean;
  /** What it is held for, in the order shown. */
  heldFindings?: SecretFinding[];
  /** The fingerprints of findings that a person has let through. */
  allowedFindings?: string[];
  /** Agents that handed the work over, and may have left their secrets in it. */
  earlierAgents?: string[];
  proof: Proof;
  /** The agent hears once of the base's own failures, and is asked once about tests that it dropped. */
  toldOfOldFailures: boolean;
  askedAboutTests: boolean;
  /** The tree that `proof.checks` ran on. */
  provedTree: string | null;
  /** A tree that the agent called done, and that went back to it with only a question. */
  completeTree?: string | null;
  /** Raised by the runs, such as a tool that could not be had. */
  runConcerns: Concern[];
  /** All that the candidate is published with: those of the runs, and those of its proof. */
  concerns: Concern[];
  notes: string[];
  /** Notes on what is no longer in the files, which a new look at them would not give again. */
  lastingNotes?: string[];
}

export function freshProgress(branch: string, head: string, branchExists: boolean): Progress {
  return {
    step: 'arrange',
    branch,
    origin: head,
    parent: head,
    branchExists,
    partlyPublished: false,
    arranged: null,
    mergeParent: null,
    conflicts: [],
    saved: null,
    unsavedOn: null,
    candidate: null,
    handover: null,
    summary: '',
    agentStatus: 'done',
    interruption: null,
    answerRepaired: false,
    heldForSecret: false,
    proof: NO_PROOF,
    toldOfOldFailures: false,
    askedAboutTests: false,
    provedTree: null,
    runConcerns: [],
    concerns: [],
    notes: [],
  };
}

/** For a task that publishes what another one has pushed and proved. */
export function adoptedProgress(task: Task, branch: string, commit: string): Progress {
  const { baseCommit, summary, incomplete, terminalReason, proof, concerns, notes } = task;
  const reason = interruptReasons.find((each) => each === terminalReason);
  return {
    ...freshProgress(branch, commit, true),
    step: 'publish',
    origin: baseCommit ?? commit,
    partlyPublished: true,
    candidate: commit,
    summary: summary ?? '',
    agentStatus: incomplete ? 'partial' : 'done',
    interruption: reason ? { reason, message: `It was cut short, because ${reasonDescriptions[reason]}.` } : null,
    proof,
    concerns,
    notes,
  };
}

/** Where a later run starts, once `commit` is on the branch. */
export function progressAfterPush(progress: Progress, commit: string, handover: string | null): Progress {
  return {
    ...freshProgress(progress.branch, commit, true),
    step: 'run',
    origin: progress.origin,
    partlyPublished: true,
    summary: progress.summary,
    runConcerns: distinctConcerns([...progress.runConcerns, ...progress.concerns]).filter(isLasting),
    handover,
  };
}

/** Whether there is anything to continue from that the forge does not have. */
export function holdsUnpublishedWork(progress: Progress): boolean {
  return progress.saved !== null || progress.unsavedOn !== null || progress.step === 'publish';
}

/** Whether the run was cut short, or its agent does not call the change complete. Such a change gets no repair round. */
export function isIncomplete({ interruption, agentStatus, proof }: Progress): boolean {
  // A repair round may ask only for a reason, and it follows a change that was called done.
  const explains = agentStatus === 'answered' && proof.repairRounds > 0;
  return interruption !== null || (agentStatus !== 'done' && !explains);
}

/** The progress with which a retry goes past the findings that it was told to allow. Null when it allows none. */
export function pastFindings(progress: Progress, { allowSecret, allowFindings }: Task['overrides']): Progress | null {
  if (!progress.heldForSecret || !(allowSecret || allowFindings)) return null;
  const allowed = (progress.heldFindings ?? []).filter(
    ({ kind }, index) =>
      (allowSecret && kind === 'rule') || (kind !== 'credential' && allowFindings?.includes(index + 1)),
  );
  const allowedFindings = [...(progress.allowedFindings ?? []), ...allowed.map(({ fingerprint }) => fingerprint)];
  return { ...progress, step: 'prove', heldForSecret: false, heldFindings: [], allowedFindings };
}
