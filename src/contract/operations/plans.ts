import { z } from 'zod';
import { draftSchema, planDetailSchema, planSchema, planTitleSchema } from '../plan.js';
import { idempotent } from './idempotent.js';
import { nameSchema, type Operation } from './operation.js';
import { listFields, numberSchema, proseSchema, startFields } from './work-fields.js';

const id = numberSchema.describe("The plan's number.");
const revision = z
  .int32()
  .optional()
  .describe('The revision that you saw. If the draft has changed since, nothing is done.');
const change = {
  method: 'POST',
  permission: 'tasks.run',
  input: z.strictObject({ id }),
  output: planDetailSchema,
} as const;

export const planOperations = {
  listPlans: {
    method: 'GET',
    path: '/api/plans',
    summary: 'List plans, newest first',
    permission: 'tasks.read',
    mcp: 'list_plans',
    input: z.strictObject(listFields),
    output: z.object({ plans: z.array(planSchema), next: z.number().nullable() }),
  },
  getPlan: {
    method: 'GET',
    path: '/api/plans/:id',
    summary: 'Read a plan: its issues, their progress, its chat and its cost',
    permission: 'tasks.read',
    mcp: 'get_plan',
    input: z.strictObject({ id }),
    output: planDetailSchema,
  },
  createPlan: {
    ...change,
    path: '/api/plans',
    summary: 'Have an agent draft a plan; nothing reaches the forge until it is approved',
    mcp: 'create_plan',
    headers: { idempotencyKey: 'Idempotency-Key' },
    input: z.strictObject({
      ...startFields,
      description: proseSchema(100_000).describe('What should be built.'),
      maxCostUsd: z.number().min(0).nullish().describe('The spend cap of each of its tasks, in US dollars.'),
    }),
  },
  updatePlan: {
    ...change,
    method: 'PATCH',
    path: '/api/plans/:id',
    summary: "Replace a draft's title or issues, in the order given",
    mcp: 'update_plan',
    input: z.strictObject({ id, revision, title: planTitleSchema.optional(), issues: draftSchema.optional() }),
  },
  refinePlan: idempotent({
    ...change,
    path: '/api/plans/:id/refine',
    summary: 'Ask the planner to change the draft, or to explain it',
    mcp: 'refine_plan',
    input: z.strictObject({ id, message: proseSchema(10_000) }),
  }),
  approvePlan: idempotent({
    ...change,
    path: '/api/plans/:id/approve',
    summary: 'Create the issues on the forge, once, and implement them in dependency order',
    mcp: 'approve_plan',
    audited: [],
    input: z.strictObject({ id, revision }),
  }),
  pausePlan: {
    ...change,
    path: '/api/plans/:id/pause',
    summary: 'Start no more of its issues; those under way go on',
    mcp: 'pause_plan',
  },
  resumePlan: idempotent({
    ...change,
    path: '/api/plans/:id/resume',
    summary: 'Go on with a paused plan',
    mcp: 'resume_plan',
  }),
  cancelPlan: {
    ...change,
    path: '/api/plans/:id/cancel',
    summary: 'End a plan and stop its tasks; its issues and pull requests stay',
    mcp: 'cancel_plan',
  },
  skipPlanIssue: {
    ...change,
    path: '/api/plans/:id/skip',
    summary: 'Give up waiting for one issue, so that those that need it can start',
    mcp: 'skip_plan_issue',
    input: z.strictObject({ id, key: nameSchema.describe("The issue's key in the plan.") }),
  },
} satisfies Record<string, Operation>;
