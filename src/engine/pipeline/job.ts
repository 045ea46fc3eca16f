import type { z } from 'zod';
import type { ForgeRepository } from '../../adapters/forges/index.js';
import type { Mirror, Remote } from '../../adapters/git/index.js';
import type { Tracker } from '../../adapters/trackers/index.js';
import { type CancelReason, hasCode, type JobName, PullwrightError, type Repository } from '../../contract/index.js';
import type { Task, Wait } from '../tasks/index.js';
import type { Assignment, Brief, Change, Checkout, Delivery, Stop, TryChecks } from './assignment.js';

export interface JobContext {
  task: Task;
  repository: Repository;
  forge: ForgeRepository;
  tracker: Tracker | null;
  mirror: Mirror;
  /** Adds to the timeline, with `data.message` as a sentence. */
  record(type: string, data: Record<string, unknown>): Promise<void>;
}

/** The shape of job that changes nothing, and gives a typed answer. */
export interface Question<Answer> extends Brief {
  /** What the agent looks at; by default the base. `commit` is one of that branch, where its head is not meant. */
  at?: { branch: string; remote?: Remote; commit?: string };
  /** Throws `invalid_input` with what is wrong: the agent gets one more try, and then the task fails. */
  read(finalMessage: string): Answer;
  /** `answer` is null where `arrange` found that no agent was needed. Calling it again must be harmless. */
  deliver?(answer: Answer | null, task: Task, checkout: Checkout & TryChecks): Promise<Delivery>;
}

/** A small description laid over the one pipeline. Transient errors that it throws are retried. */
export interface JobType<Input = unknown> {
  name: JobName;
  input: z.ZodType<Input>;
  /**
   * After a lost worker or a transient fault of the provider: a linked task takes over, within the limits of the
   * settings (`replace`); this task goes on (`resume`); or it fails, since a repeat could do harm (`fail`).
   */
  recovery: 'replace' | 'resume' | 'fail';
  /** Without conflicts it uses no model: it waits for none, and failed checks are only reported. */
  agentOnlyForConflicts?: boolean;
  /** Reads the forge afresh: why the work is no longer wanted, or null. Asked before each start and replacement. */
  withdrawal?(context: JobContext): Promise<CancelReason | null>;
  /** Asked before each start that would run an agent: a reason to wait or to end instead, or null. */
  hold?(context: JobContext): Promise<{ wait: Wait } | { stop: Stop } | null>;
  /** Asked anew each time that the task starts or resumes. */
  assign(context: JobContext, input: Input): Promise<Change | Question<unknown>>;
}

/** Lets the compiler infer the input's type. */
export const defineJob = <Input>(job: JobType<Input>): JobType => job;

/** Lets the compiler infer the answer's type. */
export const question = <Answer>(asked: Question<Answer>): Question<unknown> => asked;

export const unusableAnswer = (problem: string) => new PullwrightError('invalid_input', problem);

export function jobTypeNamed(jobTypes: JobType[], name: JobName): JobType {
  const jobType = jobTypes.find((candidate) => candidate.name === name);
  if (jobType) return jobType;
  throw new PullwrightError('invalid_config', `This worker does not know the job type ${name}; upgrade it.`);
}

/** Either shape, as the pipeline's steps take it. */
export async function assignmentOf(job: JobType, context: JobContext): Promise<Assignment> {
  const work = await job.assign(context, job.input.parse(context.task.input));
  const baseBranch = work.baseBranch ?? context.task.baseBranch ?? (await context.mirror.defaultBranch());
  work.outsider ??= context.task.outsider;
  if (!('read' in work)) return { ...work, baseBranch };
  const { at = { branch: baseBranch }, read, deliver, ...brief } = work;
  return {
    ...brief,
    baseBranch,
    target: { kind: 'read_only', ...at },
    answerProblem(text) {
      try {
        read(text);
        return null;
      } catch (error) {
        if (hasCode(error, 'invalid_input', 'too_large')) return error.message;
        throw error;
      }
    },
    commitMessage: ({ title }) => title,
    deliver: async (task, checkout) =>
      (await deliver?.(task.summary ? read(task.summary) : null, task, checkout)) ?? {},
  };
}
