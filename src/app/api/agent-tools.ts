import { createHash } from 'node:crypto';
import {
  AUTOMATION_LIMITS,
  isTerminal,
  type Operation,
  type OperationName,
  operations,
  PullwrightError,
} from '../../contract/index.js';
import type { Caller, ToolRules } from '../../domain/access/index.js';
import { ACTED_EVENT, type ToolGrant } from '../../features/automations/index.js';
import { createRoutes } from './app.js';
import type { ApiParts } from './types.js';

const READS: OperationName[] = [
  'listRepositories',
  'searchRepository',
  'listTasks',
  'getTask',
  'listTaskChanges',
  'readTaskPatch',
  'listPlans',
  'getPlan',
  'listGoals',
  'getGoal',
  'getImport',
];

/** With the fields that an agent may give. None merges, approves, raises a cap or starts an automation. */
const WRITES: Partial<Record<OperationName, string[]>> = {
  submitTask: ['repository', 'instruction', 'baseBranch', 'idempotencyKey'],
  followUpTask: ['id', 'instruction'],
  createPlan: ['repository', 'description', 'baseBranch', 'idempotencyKey'],
  previewImport: ['repository', 'taskDescription', 'format'],
};

/** The service's MCP server, as the agent of one automation task sees it. */
export async function serveAgentTools(parts: ApiParts, grant: ToolGrant) {
  const { tasks, access } = parts;
  const tools = await toolRules(parts, grant);

  /** Read anew for each request, so that a stop or a lost assignment holds at once. */
  async function authenticate(): Promise<Caller | null> {
    const { state, repositoryId, requestedBy, title } = await tasks.get(grant.taskId);
    if (isTerminal(state) || !(await access.mayUse(grant.ownerId, repositoryId))) return null;
    return {
      memberId: grant.ownerId,
      name: title,
      login: requestedBy ?? undefined,
      permissions: grant.phase === 'action' ? ['tasks.read', 'tasks.run'] : ['tasks.read'],
      repositoryIds: [repositoryId],
      tools,
    };
  }

  const routes = createRoutes(parts, authenticate);
  return async ({ method, headers, body }: Request) =>
    routes.fetch(new Request('http://localhost/api/mcp', { method, headers, body, duplex: 'half' }));
}

/** An agent picks the same key at every run, and would be handed what an earlier run, or its owner, made. */
function withOwnKey(fields: Record<string, unknown>, taskId: string) {
  if (typeof fields.idempotencyKey !== 'string') return fields;
  return { ...fields, idempotencyKey: createHash('sha256').update(`${taskId}:${fields.idempotencyKey}`).digest('hex') };
}

async function toolRules({ tasks, workItems }: ApiParts, { taskId, maxCostUsd }: ToolGrant): Promise<ToolRules> {
  // A task that resumes after a restart has no fresh allowance.
  let spent = (await tasks.events(taskId)).filter(({ type }) => type === ACTED_EVENT).length;
  return {
    offers: (name) => READS.includes(name) || name in WRITES,
    async call(name, fields, perform) {
      const allowed = WRITES[name];
      if (!allowed) return perform(name, fields);
      const refused = Object.keys(fields).find((field) => !allowed.includes(field));
      if (refused) throw new PullwrightError('forbidden', `An automation cannot set ${refused}; leave it out.`);
      if (spent >= AUTOMATION_LIMITS.actions) {
        throw new PullwrightError('rate_limited', `This run has made its ${spent} changes; say what is left, and end.`);
      }
      spent++;
      const { overrides, budgetUsd, workItemId } = await tasks.get(taskId);
      const cap = maxCostUsd && overrides.capOnlyLowers ? budgetUsd : maxCostUsd;
      const made = await perform(name, { ...withOwnKey(fields, taskId), maxCostUsd: cap ?? undefined }).catch(
        (error) => {
          spent--;
          throw error;
        },
      );
      const { id, title, taskId: drafter } = made as { id: string | number; title?: string; taskId?: string | null };
      const madeTask = name === 'submitTask' ? String(id) : drafter;
      if (madeTask) await workItems.setOrigin((await tasks.get(madeTask)).workItemId, workItemId);
      const { mcp: tool }: Operation = operations[name];
      await tasks.record(taskId, ACTED_EVENT, { tool, id, message: `${tool} made ${id}${title ? `: ${title}` : ''}` });
      return made;
    },
  };
}
