import { z } from 'zod';
import { remarkSchema } from '../../engine/conversation/index.js';
import type { Task } from '../../engine/tasks/index.js';

export const ISSUE_JOB = 'processGitHubIssue';

export const issueInputSchema = z.object({
  /** A submission's instruction, or the issue's body as it was when the label approved it. */
  request: z.string(),
  /** The files attached beside that body. */
  uploads: z.array(z.string()).optional(),
  /** The race that the task is in: only its winner opens a pull request. */
  race: z.string().optional(),
  /** The comment that asked for the work, in place of a label. */
  mention: remarkSchema.optional(),
  /** Our account, where assigning the issue to it asked for the work. */
  assigneeId: z.union([z.string(), z.number()]).optional(),
  /** The application of the trigger label that asked for the work, or the event that stood in for one. */
  application: z.object({ eventId: z.string(), at: z.number(), by: z.string() }).optional(),
  /** Tells a repeated submission from another one with the same idempotency key. */
  digest: z.string().optional(),
});
export type IssueInput = z.infer<typeof issueInputSchema>;

export const inputOf = (task: Task): IssueInput => issueInputSchema.parse(task.input);

/** Whether a label asked for the task. One that a mention or an assignment asked for only shows the label's states. */
export const isByLabel = ({ triggerLabel, input }: Task) =>
  triggerLabel !== null && !input.mention && input.assigneeId === undefined;

/** For any task that an issue asked for, whatever else its input holds. */
export const applicationOf = (task: Task) => issueInputSchema.shape.application.parse(task.input.application);
