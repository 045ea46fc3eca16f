import { createHash } from 'node:crypto';
import { PullwrightError } from '../../contract/index.js';
import type { NewTask, Task } from '../../engine/tasks/index.js';
import { type Database, inTransaction } from '../../platform/database/index.js';
import { cut } from '../../platform/markdown/index.js';
import type { IssueInput } from './input.js';
import type { IntakeParts } from './parts.js';
import { readEffort } from './routing.js';
import type { Submission } from './types.js';

const MAX_INSTRUCTION_BYTES = 1024 * 1024;
const TITLE_LIMIT = 255;

/** Checks the agent and the base, and makes exactly one task. */
export async function submit(
  { db, tasks, repos, accounts }: Pick<IntakeParts, 'db' | 'tasks' | 'repos' | 'accounts'>,
  submission: Submission,
): Promise<{ task: Task; created: boolean }> {
  const { repository, overrides, idempotencyKey, requestedBy, reservedFor } = submission;
  const { request, ...asked } = await readSubmission({ repos, accounts }, submission);
  const input: IssueInput = { request, digest: digestOf(submission) };
  const seal = await submission.profile?.extensions.sealer(submission.profile.request, asked);
  const task: NewTask = {
    jobType: 'processGitHubIssue',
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

/** What is asked, of whom and from which base, each checked. */
export async function readSubmission(
  { repos, accounts }: Pick<IntakeParts, 'repos' | 'accounts'>,
  submission: Submission,
) {
  const { repository, overrides } = submission;
  const request = readInstruction(submission.instruction);
  const effort = submission.effort ? readEffort(submission.effort) : null;
  const baseBranch = submission.baseBranch || null;
  const routing = overrides?.agentCommand
    ? { agent: 'command', model: submission.model ?? null }
    : await accounts.route({ agent: submission.agent, model: submission.model });
  if (baseBranch && !(await repos.forge(repository).branchExists(baseBranch))) {
    throw new PullwrightError('unknown_branch', `${repository.name} has no branch "${baseBranch}"; name one it has.`);
  }
  const title = cut(request.trimStart().split('\n', 1).join('').trim(), TITLE_LIMIT);
  return { title, request, ...routing, baseBranch, effort };
}

export function readInstruction(instruction: string): string {
  if (Buffer.byteLength(instruction) > MAX_INSTRUCTION_BYTES) {
    throw new PullwrightError('too_large', 'The instruction is over 1 MB; put long material in the repository.');
  }
  if (instruction.includes('\0')) {
    throw new PullwrightError('invalid_input', 'The instruction is not text (it has a NUL byte); send it as UTF-8.');
  }
  if (instruction.trim() === '') {
    throw new PullwrightError('invalid_input', 'The instruction is empty; say what should be changed.');
  }
  return instruction.replace(/^\ufeff/, '').replace(/\r\n?/g, '\n');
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
