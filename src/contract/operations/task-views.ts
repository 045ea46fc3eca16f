import { z } from 'zod';
import { dashboardSchema } from '../dashboard.js';
import { logEntrySchema } from '../log-entry.js';
import { taskDetailSchema } from '../task.js';
import { idempotent } from './idempotent.js';
import { taskIdSchema as id, nameSchema, type Operation, pageSizeSchema, type Route } from './operation.js';

const offset = z.int32().min(0).default(0).describe('The `next` of the previous page.');

const changedFileSchema = z.object({
  path: z.string(),
  status: z.enum(['added', 'modified', 'deleted']),
  /** Both are null for a binary file. */
  additions: z.number().nullable(),
  deletions: z.number().nullable(),
});

const deniedHostSchema = z.object({
  /** What to pass to `approveHost`: the host, with its port unless that is 80 or 443. */
  host: z.string(),
  reason: z.string(),
  at: z.string(),
  /** False for a private address, which only the setting `agent_network_allow` opens. */
  approvable: z.boolean(),
  /** Where it has been allowed since. */
  allowedFor: z.enum(['task', 'repository', 'instance']).nullable(),
});

const whole = z
  .boolean()
  .default(false)
  .describe("All that was changed on its branch up to this task, not only the task's part.");

export const taskViewOperations = {
  getDashboard: {
    method: 'GET',
    path: '/api/dashboard',
    summary: 'What runs, what needs attention, and outcomes, spend and time to pull request by day',
    permission: 'tasks.read',
    mcp: 'get_current_activity',
    input: z.strictObject({ days: z.number().int().min(1).max(366).default(14) }),
    output: dashboardSchema,
  },
  getTaskInstruction: {
    method: 'GET',
    path: '/api/tasks/:id/instruction',
    summary: "Read what a task was asked: an instruction, an issue's body or comments; null if the service worded it",
    permission: 'tasks.read',
    mcp: 'get_task_instruction',
    input: z.strictObject({ id }),
    output: z.object({ instruction: z.string().nullable() }),
  },
  readTaskLogTail: {
    method: 'GET',
    path: '/api/tasks/:id/logs/tail',
    summary: "Read a task's log backwards, a page at a time from its end",
    permission: 'tasks.read',
    mcp: 'get_task_log_tail',
    input: z.strictObject({
      id,
      before: z.number().int().positive().optional().describe('The `earlier` of the previous page.'),
    }),
    output: z.object({
      /** Oldest first. */
      entries: z.array(logEntrySchema),
      /** Null at the start of the log. */
      earlier: z.number().nullable(),
      /** Reads on after this page: as `after`, or as `logAfter` of the event stream. */
      cursor: z.number(),
    }),
  },
  listTaskChanges: {
    method: 'GET',
    path: '/api/tasks/:id/changes',
    summary: 'List the files that a task changed; none until it has published',
    permission: 'tasks.read',
    mcp: 'get_task_changes',
    input: z.strictObject({ id, whole, offset, limit: pageSizeSchema }),
    output: z.object({
      files: z.array(changedFileSchema),
      total: z.object({ files: z.number(), additions: z.number(), deletions: z.number() }),
      next: z.number().nullable(),
    }),
  },
  readTaskPatch: {
    method: 'GET',
    path: '/api/tasks/:id/patch',
    summary: "Read one changed file's unified diff, at most 2,000 lines or about 256 KB at a time",
    permission: 'tasks.read',
    mcp: 'get_task_patch',
    input: z.strictObject({ id, whole, path: z.string().min(1).max(4096), offset }),
    output: z.object({ patch: z.string(), next: z.number().nullable() }),
  },
  listDeniedHosts: {
    method: 'GET',
    path: '/api/tasks/:id/denied-hosts',
    summary: "List the hosts that a task's sandbox was refused",
    permission: 'tasks.read',
    input: z.strictObject({ id }),
    output: z.object({ hosts: z.array(deniedHostSchema) }),
  },
  approveHost: idempotent({
    method: 'POST',
    path: '/api/tasks/:id/approved-hosts',
    summary: 'Allow a host; the next connection of a running task succeeds',
    permission: 'instance.approve_hosts',
    audited: ['host', 'scope'],
    input: z.strictObject({
      id,
      host: nameSchema,
      scope: z.enum(['task', 'repository']).default('task'),
      retry: z.boolean().default(false).describe('If the task has ended, retry it, and answer with the new task.'),
    }),
    output: taskDetailSchema,
  }),
  listBranches: {
    method: 'GET',
    path: '/api/repositories/:repository/branches',
    summary: "List a repository's branches, the default one first",
    permission: 'tasks.read',
    input: z.strictObject({
      repository: nameSchema,
      search: z.string().max(200).optional().describe('Part of the name, in any letter case.'),
      limit: pageSizeSchema,
    }),
    output: z.object({ defaultBranch: z.string(), branches: z.array(z.string()), more: z.boolean() }),
  },
  listAgentChoices: {
    method: 'GET',
    path: '/api/agents',
    summary: 'List the agents and models that a task can use',
    permission: 'tasks.read',
    mcp: 'list_models',
    input: z.strictObject({}),
    output: z.object({
      agents: z.array(
        z.object({
          alias: z.string(),
          type: z.string(),
          default: z.boolean(),
          defaultModel: z.string().nullable(),
          supportedModels: z.array(z.string()),
          /** Why it cannot run now, such as a missing login. */
          problem: z.string().nullable(),
        }),
      ),
    }),
  },
} satisfies Record<string, Operation>;

export const liveRoutes = {
  streamEvents: {
    method: 'GET',
    path: '/api/events',
    summary:
      "Server-sent events (ready, task, timeline, inbox, work, change) that resume from Last-Event-ID; `?task=ID&logAfter=CURSOR` adds that task's log",
    permission: 'tasks.read',
  },
  readArtifact: {
    method: 'GET',
    path: '/api/tasks/:id/artifacts/:artifact',
    summary: "One of a task's artifacts, at the `url` that the task gives for it",
    permission: 'tasks.read',
  },
  readMetrics: {
    method: 'GET',
    path: '/metrics',
    summary: "Figures in Prometheus's text format",
    permission: 'tasks.read',
  },
  callMcp: {
    method: 'POST',
    path: '/api/mcp',
    summary: "The MCP server (streamable HTTP, stateless), with the caller's permissions",
    permission: 'tasks.read',
  },
  openMcpStream: {
    method: 'GET',
    path: '/api/mcp',
    summary: 'Answers 405: the MCP server sends no messages of its own',
    permission: 'tasks.read',
  },
} satisfies Record<string, Route>;
