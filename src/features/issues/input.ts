import { z } from 'zod';
import type { Task } from '../../engine/tasks/index.js';

export const issueInputSchema = z.object({
  /** A submission's instruction, or the issue's body as it was when the label approved it. */
  request: z.string(),
  /** The files attached beside that body. */
  uploads: z.array(z.string()).optional(),
  /** The race that the task is in: only its winner opens a pull request. */
  race: z.string().optional(),
  /** The application of the trigger label that asked for the work. */
  application: z.object({ eventId: z.string(), at: z.number(), by: z.string() }).optional(),
  /** Tells a repeated submission from another one with the same idempotency key. */
  digest: z.string().optional(),
});
export type IssueInput = z.infer<typeof issueInputSchema>;

export const inputOf = (task: Task): IssueInput => issueInputSchema.parse(task.input);

/** For any task that an issue asked for, whatever else its input holds. */
export const applicationOf = (task: Task) => issueInputSchema.shape.application.parse(task.input.application);
