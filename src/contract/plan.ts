import { z } from 'zod';
import { issueLinkSchema } from './issue.js';
import { taskSummarySchema, usageSchema } from './task.js';

export const MAX_PLAN_ISSUES = 30;
/** As JSON. A refinement repeats the whole draft in one answer, which must not be cut. */
const MAX_DRAFT_LENGTH = 80_000;

const line = (limit: number) =>
  z
    .string()
    .trim()
    .min(1, 'it is empty')
    .max(limit)
    .regex(/^\P{Cc}*$/u, 'write it on one line');
export const planTitleSchema = line(240);
const keySchema = line(60);

const draftIssueSchema = z.object({
  key: keySchema.describe('Names the issue within the plan.'),
  title: planTitleSchema,
  body: z
    .string()
    .max(20_000)
    .overwrite((text) => text.replace(/\r\n?/g, '\n').replaceAll('\0', '').trim()),
  acceptanceCriteria: z.array(line(1000)).min(1, 'give at least one').max(20),
  // Required, or a misspelt name would start the issue before those that it needs.
  dependsOn: z
    .array(keySchema, 'list the keys of the issues that must merge first, or write []')
    .max(MAX_PLAN_ISSUES)
    .describe('The keys of issues that must merge first.'),
});
export type DraftIssue = z.infer<typeof draftIssueSchema>;

type Node = Pick<DraftIssue, 'key' | 'dependsOn'>;

/** Each after those that it needs, and otherwise as listed. Those in or behind a cycle are left out. */
export function inDependencyOrder<Issue extends Node>(issues: Issue[]): Issue[] {
  const ordered: Issue[] = [];
  const placed = (key: string) => ordered.some((issue) => issue.key === key);
  for (;;) {
    const next = issues.find((issue) => !placed(issue.key) && issue.dependsOn.every(placed));
    if (!next) return ordered;
    ordered.push(next);
  }
}

function draftProblem(issues: DraftIssue[]): string | null {
  const keys = issues.map(({ key }) => key);
  const repeated = keys.find((key, index) => keys.indexOf(key) !== index);
  if (repeated) return `two issues have the key "${repeated}"`;
  for (const { title, dependsOn } of issues) {
    const unknown = dependsOn.find((key) => !keys.includes(key));
    if (unknown) return `"${title}" depends on "${unknown}", which is no issue's key`;
  }
  const ordered = inDependencyOrder(issues);
  const stuck = issues.filter((issue) => !ordered.includes(issue)).map(({ title }) => `"${title}"`);
  if (stuck.length > 0) return `the dependencies form a circle, so ${stuck.join(', ')} could never start`;
  return JSON.stringify(issues).length > MAX_DRAFT_LENGTH ? `the plan is over ${MAX_DRAFT_LENGTH} characters` : null;
}

export const draftSchema = z
  .array(draftIssueSchema)
  .min(1, 'a plan needs at least one issue')
  .max(MAX_PLAN_ISSUES, { error: `a plan has at most ${MAX_PLAN_ISSUES} issues`, abort: true })
  .superRefine((issues, context) => {
    const message = draftProblem(issues);
    if (message) context.addIssue({ code: 'custom', message, input: issues });
  });

const planStatusSchema = z.enum(['drafting', 'review', 'running', 'paused', 'done', 'cancelled']);
export type PlanStatus = z.infer<typeof planStatusSchema>;

/** `review` has an open pull request; `stuck` needs a person to retry its task or to skip it. */
const planIssueStateSchema = z.enum(['draft', 'waiting', 'working', 'review', 'stuck', 'merged', 'skipped']);
export type PlanIssueState = z.infer<typeof planIssueStateSchema>;

export const isSettled = (state: PlanIssueState) => state === 'merged' || state === 'skipped';

const planIssueSchema = z.object({
  ...draftIssueSchema.shape,
  state: planIssueStateSchema,
  /** Why it is stuck. */
  problem: z.string().nullable(),
  issue: issueLinkSchema.nullable(),
  taskId: z.string().nullable(),
  pullRequest: taskSummarySchema.shape.pullRequest,
});
export type PlanIssue = z.infer<typeof planIssueSchema>;

export const planSchema = z.object({
  id: z.number(),
  repository: z.string(),
  repositoryId: z.string(),
  title: z.string(),
  status: planStatusSchema,
  /** Why the last drafting failed, or why a running plan cannot go on. */
  error: z.string().nullable(),
  /** Counts the changes to the draft. */
  revision: z.number(),
  agent: z.string(),
  model: z.string().nullable(),
  baseBranch: z.string().nullable(),
  /** The spend cap of each of its tasks. */
  maxCostUsd: z.number().nullable(),
  /** The latest task that drafted or refined it. */
  taskId: z.string(),
  progress: z.object({ total: z.number(), settled: z.number(), stuck: z.number() }),
  createdBy: z.string().nullable(),
  createdAt: z.string(),
  approvedAt: z.string().nullable(),
});
export type Plan = z.infer<typeof planSchema>;

export const planDetailSchema = planSchema.extend({
  description: z.string(),
  usage: z.object({ planning: usageSchema, implementation: usageSchema }),
  issues: z.array(planIssueSchema),
  /** The draft that the planner's last answer replaced, until someone edits the new one. */
  previousIssues: z.array(draftIssueSchema),
  previousTitle: z.string().nullable(),
  messages: z.array(
    z.object({ at: z.string(), role: z.enum(['user', 'planner']), author: z.string().nullable(), text: z.string() }),
  ),
  /** For implementing it, going by the repository's latest finished tasks; null where there are none. */
  estimatedCostUsd: z.number().nullable(),
});
export type PlanDetail = z.infer<typeof planDetailSchema>;
