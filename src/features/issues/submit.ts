import { createHash, randomUUID } from 'node:crypto';
import { PullwrightError } from '../../contract/index.js';
import { type IntakeParts, readSubmission, type Submission } from '../../engine/intake/index.js';
import type { NewTask, Task } from '../../engine/tasks/index.js';
import { type Database, inTransaction } from '../../platform/database/index.js';
import { ISSUE_JOB, type IssueInput } from './input.js';

/** Checks the agent and the base, and makes exactly one task. */
export async function submit(
  { db, tasks, repos, accounts }: Pick<IntakeParts, 'db' | 'tasks' | 'repos' | 'accounts'>,
  submission: Submission,
): Promise<{ task: Task; created: boolean }> {
  const { repository, overrides, idempotencyKey, requestedBy, reservedFor } = submission;
  const { request, ...asked } = await readSubmission({ repos, accounts }, submission);
  const input: IssueInput = { request, digest: digestOf(submission) };
  const seal = await submission.profile?.extensions.sealer(submission.profile.request, asked);
  const correlationId = randomUUID();
  const task: NewTask = {
    jobType: ISSUE_JOB,
    item: { kind: 'submission', key: correlationId },
    correlationId,
    repository,
    input,
    ...asked,
    overrides,
    requestedBy,
    reservedFor,
    idempotencyKey: idempotencyKey && `submission:${JSON.stringify([requestedBy, idempotencyKey])}`,
  };
  async function createSealed(trx: Database) {
    const made = await tasks.create(task, trx);
    if (made.created) await seal?.(trx, made.task);
    return made;
  }
  const result = await (seal ? inTransaction(db, createSealed) : tasks.create(task));
  if (result.task.input.digest === input.digest) return result;
  throw new PullwrightError('conflict', 'That idempotency key was used for another request; send a new key.');
}

function digestOf({
  repository,
  instruction,
  baseBranch,
  agent,
  model,
  effort,
  overrides = {},
  profile,
}: Submission): string {
  const asked: unknown[] = [repository.id, instruction, baseBranch, agent, model, effort, overrides];
  if (profile) {
    const { selection, memberId, allowWrite } = profile.request;
    asked.push(selection.instanceId, selection.profileId, selection.revision, memberId, allowWrite);
  }
  return createHash('sha256')
    .update(JSON.stringify(asked, Object.keys(overrides).sort()))
    .digest('hex');
}
