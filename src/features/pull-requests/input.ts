import { z } from 'zod';
import type { JobName } from '../../contract/index.js';
import { type Remark, remarkSchema } from '../../engine/conversation/index.js';
import { type NewTask, pullSerialKey, type Task } from '../../engine/tasks/index.js';

/** An `/ultrafix`, which each of its tasks hands to the next. */
const loopSchema = z.object({ goal: z.number(), max: z.number(), pauseMs: z.number(), fixes: z.number() });
export type Loop = z.infer<typeof loopSchema>;

const orderSchema = z.object({
  repositoryId: z.string(),
  branch: z.string(),
  head: z.string(),
  commit: z.string(),
  /** Where the change that ends in `commit` begins, if it may have several commits. */
  from: z.string().optional(),
  nonce: z.string(),
  expiresAt: z.number(),
  signature: z.string(),
});
export type RevertOrder = z.infer<typeof orderSchema>;

const remarks = z.array(remarkSchema);

const workSchema = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('follow_up'), remarks }),
  z.object({ kind: z.literal('review'), remarks, loop: loopSchema.optional() }),
  z.object({ kind: z.literal('fix'), remarks, loop: loopSchema.optional() }),
  z.object({ kind: z.literal('fix_ci'), head: z.string() }),
  z.object({ kind: z.literal('merge'), remarks }),
  /** Merges only if there is a conflict, or the forge has reported one. */
  z.object({ kind: z.literal('update_branch'), head: z.string(), isReported: z.boolean().optional() }),
  z.object({ kind: z.literal('revert'), order: orderSchema }),
]);
export type PullWork = z.infer<typeof workSchema>;

export const pullInputSchema = z.object({ branch: z.string(), work: workSchema });

const jobNames: Record<PullWork['kind'], JobName> = {
  follow_up: 'processPullRequestComment',
  review: 'processPullRequestComment',
  fix: 'processPullRequestComment',
  fix_ci: 'processPullRequestComment',
  merge: 'processMergeConflict',
  update_branch: 'processMergeConflict',
  revert: 'processSystemTask',
};

/** A pull request, or in a local repository a bare branch. */
export interface Subject {
  repository: { id: string; name: string };
  number: number | null;
  branch: string;
  baseBranch: string | null;
}

/** `parentId` is the work item that a branch without a pull request came from. */
export function pullTask({ repository, number, branch, baseBranch }: Subject, work: PullWork, parentId?: string) {
  return {
    item: { kind: 'pull_request', key: String(number ?? `branch ${branch}`), parentId },
    jobType: jobNames[work.kind],
    repository,
    baseBranch,
    input: { branch, work },
    targetPullNumber: number ?? undefined,
    serialKey: pullSerialKey(repository.id, number ?? `branch ${branch}`),
  } satisfies Partial<NewTask>;
}

/** Null for a task of another job type. */
export function workOf(task: Task): PullWork | null {
  return Object.values(jobNames).includes(task.jobType) ? workSchema.parse(task.input.work) : null;
}

/** The revert among these that undid the task's change, unless that was itself undone. */
export function revertOf(history: Task[], task: Task): Task | undefined {
  const commits = history.flatMap(
    ({ workId, commit, createdAt }) => (workId === task.workId && createdAt >= task.createdAt && commit) || [],
  );
  return history.findLast((other) => {
    const work = task.commit && other.commit ? workOf(other) : null;
    return work?.kind === 'revert' && commits.includes(work.order.commit) && !revertOf(history, other);
  });
}

export function remarksOf(task: Task): Remark[] {
  const work = workOf(task);
  return work && 'remarks' in work ? work.remarks : [];
}

/** What a task works on, or what it has published to. Null for one that has published nothing. */
export function subjectOf(task: Task): Subject | null {
  const branch = workOf(task) ? pullInputSchema.parse(task.input).branch : task.branch;
  if (branch === null) return null;
  const number = task.targetPullNumber ?? task.pullRequest?.number ?? null;
  return { repository: { id: task.repositoryId, name: task.repository }, number, branch, baseBranch: task.baseBranch };
}
