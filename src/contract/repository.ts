import { z } from 'zod';

export const portForwardSchema = z.object({
  name: z.string().regex(/^[a-z][a-z0-9_-]*$/i, 'start it with a letter, and use only letters, digits, - and _'),
  /** The port on 127.0.0.1 inside the sandbox. */
  port: z.number().int().min(1024).max(65535),
  targetHost: z.string().min(1),
  targetPort: z.number().int().min(1).max(65535),
});
export type PortForward = z.infer<typeof portForwardSchema>;

const trackerSchema = z.object({
  kind: z.string(),
  /** The tracker's own name for a list of issues. `A/B` is a part of `A`. */
  project: z.string(),
  /** Who may start and steer work from there. */
  allowed: z.array(z.string()),
});
export const defaultAgentSchema = z.object({ agent: z.string().min(1), model: z.string().min(1).nullable() });

export const repositorySchema = z.object({
  id: z.string(),
  /** `owner/name` on a forge; the absolute path of a local repository. */
  name: z.string(),
  /** What was given to `repo add`. */
  source: z.string(),
  forge: z.string(),
  /** Where its issues are, if not on its forge. */
  tracker: trackerSchema.nullable(),
  /** False for one that was removed, or only used by `pullwright run`: its tasks stay, and nothing new starts. */
  watched: z.boolean(),
  image: z.string().nullable(),
  portForwards: z.array(portForwardSchema),
  /** Hosts that an administrator allowed for this repository. */
  allowedHosts: z.array(z.string()),
  /** For work that names neither an agent nor a model. Null leaves it to the instance. */
  defaultAgent: defaultAgentSchema.nullable(),
  addedAt: z.string(),
});
export type Repository = z.infer<typeof repositorySchema>;
