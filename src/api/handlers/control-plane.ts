import { PullwrightError } from '../../model/index.js';
import { agentLoginOperations } from '../../model/operations/agent-logins.js';
import { authOperations, authRoutes } from '../../model/operations/auth.js';
import { memberOperations } from '../../model/operations/members.js';
import { setupOperations, setupRoutes } from '../../model/operations/setup.js';
import { liveRoutes, taskViewOperations } from '../../model/operations/task-views.js';
import type { ApiParts } from '../types.js';

function unfinished<Table extends object>(table: Table) {
  const refuse = () => Promise.reject(new PullwrightError('not_found', 'This operation is not served yet.'));
  return Object.fromEntries(Object.keys(table).map((name) => [name, refuse])) as Record<keyof Table, typeof refuse>;
}

export const controlPlaneHandlers = (_parts: ApiParts) =>
  unfinished({
    ...agentLoginOperations,
    ...authOperations,
    ...memberOperations,
    ...setupOperations,
    ...taskViewOperations,
  });
export const controlPlaneRawHandlers = (_parts: ApiParts) =>
  unfinished({ ...authRoutes, ...setupRoutes, ...liveRoutes });
