import { z } from 'zod';
import { extensionSelectionSchema } from './extension.js';
import { labelSchema, nameSchema } from './operations/operation.js';
import { proseSchema } from './operations/work-fields.js';
import { taskSummarySchema } from './task.js';

export const AUTOMATION_LIMITS = {
  prompt: 32_768,
  repositories: 10,
  files: 10,
  fileLength: 256 * 1024,
  earlierReports: 5,
  minutesApart: 15,
  /** In one repository, in one run. */
  actions: 20,
} as const;

export const capabilities = ['repository_read', 'web', 'propr_mcp'] as const;
export const autonomies = ['dry_run', 'preview', 'auto'] as const;

const inputFileSchema = z.strictObject({
  name: z
    .string()
    .regex(/^(?!\.\.?$)[^/\\\p{Cc}]{1,80}$/u, "give a file's name of up to 80 characters, without a folder"),
  content: z
    .string()
    .max(AUTOMATION_LIMITS.fileLength)
    .refine((text) => !text.includes('\0'), 'give UTF-8 text'),
});

/** Without defaults, which a change of one field must not bring back for the others. */
export const automationFields = {
  name: labelSchema,
  prompt: proseSchema(AUTOMATION_LIMITS.prompt),
  repositories: z
    .array(nameSchema)
    .min(1, 'name at least one repository')
    .max(AUTOMATION_LIMITS.repositories)
    .describe('Each gets a task and a report of its own.'),
  inputFiles: z
    .array(inputFileSchema)
    .max(AUTOMATION_LIMITS.files)
    .refine((files) => new Set(files.map(({ name }) => name)).size === files.length, 'give each file its own name'),
  agent: nameSchema.nullable().describe('An alias or a type. With none, the default agent at each run.'),
  model: nameSchema.nullable(),
  maxCostUsd: z.number().positive().nullable().describe('The cap of each task of a run, and of each that it starts.'),
  earlierReports: z.int().min(0).max(AUTOMATION_LIMITS.earlierReports).describe('How many the agent is shown.'),
  capabilities: z
    .array(z.enum(capabilities))
    .overwrite((given) => capabilities.filter((each) => each === 'repository_read' || given.includes(each)))
    .describe('`repository_read` is always included.'),
  schedule: z.string().trim().max(200).nullable().describe('Five cron fields, in UTC.'),
  enabled: z.boolean().describe('Whether the schedule starts runs.'),
  autonomy: z.enum(autonomies).describe('`dry_run` only reports, `preview` acts after approval, `auto` acts at once.'),
  extensionProfile: extensionSelectionSchema.nullable(),
  allowExtensionWrites: z.boolean().describe("Give the action phase the profile's write servers."),
};
const definitionSchema = z.object(automationFields);
/** As it is saved, `repositories` holds ids. */
export type AutomationDefinition = z.infer<typeof definitionSchema>;

export const automationDefaults = {
  inputFiles: [],
  agent: null,
  model: null,
  maxCostUsd: null,
  earlierReports: 0,
  capabilities: ['repository_read'],
  schedule: null,
  enabled: true,
  autonomy: 'dry_run',
  extensionProfile: null,
  allowExtensionWrites: false,
} satisfies Partial<AutomationDefinition>;

export const workingRunStates = ['queued', 'deferred', 'running', 'report_ready', 'acting'] as const;
export const openRunStates = [...workingRunStates, 'awaiting_approval'] as const;
const runStateSchema = z.enum([...openRunStates, 'completed', 'failed', 'skipped', 'rejected', 'cancelled']);
export type RunState = z.infer<typeof runStateSchema>;
export const isOpenRun = (state: RunState) => openRunStates.some((open) => open === state);

export const automationRunSchema = z.object({
  id: z.number(),
  definitionId: z.number(),
  trigger: z.enum(['manual', 'schedule', 'api', 'cli', 'mcp']),
  autonomy: z.enum(autonomies),
  state: runStateSchema,
  reason: z.string().nullable().describe('Why it failed, waits, or was skipped or cancelled.'),
  createdAt: z.string(),
  finishedAt: z.string().nullable(),
});
export type AutomationRun = z.infer<typeof automationRunSchema>;

const phaseSchema = z.enum(['report', 'action']);
export type RunPhase = z.infer<typeof phaseSchema>;

export const automationRunDetailSchema = automationRunSchema.extend({
  name: z.string(),
  usage: taskSummarySchema.shape.usage,
  steps: z.array(
    z.object({
      phase: phaseSchema,
      task: taskSummarySchema,
      text: z.string().nullable().describe('The report, or what the agent says that it did, in Markdown.'),
      actions: z.array(z.string()).describe("The changes that the service made at the agent's request."),
    }),
  ),
});
export type AutomationRunDetail = z.infer<typeof automationRunDetailSchema>;

export const automationSchema = definitionSchema.extend({
  id: z.number(),
  repositoryNames: z.array(z.string()),
  nextRunAt: z.string().nullable(),
  lastRun: automationRunSchema.nullable(),
  revision: z.string().describe('Differs after each change.'),
});
export type Automation = z.infer<typeof automationSchema>;
