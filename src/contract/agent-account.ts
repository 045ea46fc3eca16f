import { z } from 'zod';

/** Stands in for a secret value in every answer; sent back, it keeps the stored value. */
export const REDACTED = '[REDACTED]';

export const agentAccountInputSchema = z.object({
  id: z.string().optional(),
  alias: z.string(),
  type: z.string(),
  enabled: z.boolean().optional(),
  default: z.boolean().optional(),
  /** The shell line of the `command` type. */
  command: z.string().nullish(),
  /** The host folder with this account's login. */
  configPath: z.string().nullish(),
  dockerImage: z.string().nullish(),
  supportedModels: z.array(z.string()).optional(),
  /** Model id to the short name used in `llm-<alias>-<name>`. */
  modelCustomLabels: z.record(z.string(), z.string()).optional(),
  defaultModel: z.string().nullish(),
  envVars: z.record(z.string(), z.string()).optional(),
  providerUrl: z.string().nullish(),
  providerKey: z.string().nullish(),
  /** The alias of the agent that takes over at a usage limit. */
  fallbackAgent: z.string().nullish(),
});
export type AgentAccountInput = z.infer<typeof agentAccountInputSchema>;

export const agentAccountSchema = agentAccountInputSchema.required().extend({
  /** Found on this machine, not configured. */
  discovered: z.boolean(),
  /** What it spends cannot be seen, so no cap holds for it. */
  unmetered: z.boolean(),
});
export type AgentAccount = z.infer<typeof agentAccountSchema>;

/** What an agent of one type can be given. */
export const agentTypeInfoSchema = z.object({
  name: z.string(),
  title: z.string(),
  takesCommand: z.boolean(),
  takesKey: z.boolean(),
  takesExtensions: z.boolean(),
  canLogIn: z.boolean(),
});
export type AgentTypeInfo = z.infer<typeof agentTypeInfoSchema>;
