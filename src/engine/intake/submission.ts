import { PullwrightError, type Repository } from '../../contract/index.js';
import type { Accounts } from '../../domain/agent-accounts/index.js';
import type { ExtensionRequest, Extensions } from '../../domain/extensions/index.js';
import type { Repos } from '../../domain/repositories/index.js';
import { cut } from '../../platform/markdown/index.js';
import type { TaskOverrides } from '../tasks/index.js';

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

const MAX_INSTRUCTION_BYTES = 1024 * 1024;
const TITLE_LIMIT = 255;

const efforts = ['none', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max'];

export function readEffort(text: string): string {
  const effort = text.trim().toLowerCase();
  if (efforts.includes(effort)) return effort;
  throw new PullwrightError('invalid_input', `There is no effort level "${text}"; use one of ${efforts.join(', ')}.`);
}

/** What is asked, of whom and from which base, each checked. */
export async function readSubmission(
  { repos, accounts }: { repos: Repos; accounts: Accounts },
  submission: Submission,
) {
  const { repository, overrides } = submission;
  const request = readInstruction(submission.instruction);
  const effort = submission.effort ? readEffort(submission.effort) : null;
  const baseBranch = submission.baseBranch || null;
  const routing = overrides?.agentCommand
    ? { agent: 'command', model: submission.model ?? null }
    : await accounts.route({ agent: submission.agent, model: submission.model }, repository.defaultAgent);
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
