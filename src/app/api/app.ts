import { type Context, Hono } from 'hono';
import {
  furtherPermissions,
  type Operation,
  operationNames,
  operations,
  PullwrightError,
  type RawRouteName,
  type Route,
  rawRoutes,
} from '../../contract/index.js';
import { type Authenticate, admit, type Caller, requirePermission } from '../../domain/access/index.js';
import { publicUrlOf } from '../../platform/config/index.js';
import type { Database } from '../../platform/database/index.js';
import { audit } from './audit.js';
import { authenticator } from './authenticate.js';
import { errorAnswer } from './errors.js';
import { createHandlers, createRawHandlers } from './handlers/all.js';
import { hostCheck } from './host-check.js';
import { answerOnce } from './idempotency.js';
import { checkInput, readFields } from './input.js';
import { loadOwnerToken } from './owner-token.js';
import { defaultHeaders, servePages } from './pages.js';
import { withPermittedCap } from './spend-cap.js';
import type { ApiParts, Exchange, RawHandlers } from './types.js';
import { Visit } from './visit.js';

/** Probes and forges use names of their own for us. Neither route reveals anything. */
const PATHS_FOR_ANY_HOST = [operations.getHealth.path, rawRoutes.receiveWebhook.path];

export function createApi(parts: ApiParts): Hono {
  const token = loadOwnerToken(parts.environment.dataDir);
  parts.redactor.add(token);
  return createRoutes(parts, authenticator(parts.access, token));
}

/** Puts the caller's name on the task that their request has just made: the answer itself, or the one that it names. */
async function noteStarter(db: Database, caller: Caller, answer: unknown, askedAt: number): Promise<void> {
  const made = answer as { id?: unknown; jobType?: string; taskId?: string; task?: { id: string } };
  const id = made.jobType ? String(made.id) : (made.task?.id ?? made.taskId);
  if (!id) return;
  const task = db
    .updateTable('tasks')
    .set({ started_by: caller.name })
    .where('uid', '=', id)
    .where('created_at', '>=', askedAt);
  if (!caller.name || !(await task.returning('uid').executeTakeFirst())) return;
  Object.assign(made.task ?? made, { startedBy: caller.name });
}

export function createRoutes(parts: ApiParts, authenticate: Authenticate): Hono {
  const app = new Hono();
  const checkHost = hostCheck(parts.environment);
  app.use(defaultHeaders);
  app.use((context, next) => (PATHS_FOR_ANY_HOST.includes(context.req.path) ? next() : checkHost(context, next)));

  const handlers = createHandlers(parts);
  const publicUrl = publicUrlOf(parts.environment);

  function exchangeOf(context: Context, caller: Caller): Exchange {
    const visit = new Visit(context, publicUrl);
    return {
      visit,
      authenticate: () => authenticate(context.req.raw),
      async perform(name, fields) {
        const operation: Operation = operations[name];
        const handler = handlers[name] as (input: unknown, caller: Caller, visit: Visit) => Promise<unknown>;
        const input = checkInput(operation, fields);
        for (const permission of furtherPermissions(operation, input)) requirePermission(caller, permission);
        const { idempotencyKey, ...asked } = input;
        async function serve(given: Record<string, unknown>) {
          const askedAt = Date.now();
          const answer = await handler(await withPermittedCap(parts, caller, name, given), caller, visit);
          await audit(parts, caller, [name, operation], given);
          if (operation.headers?.idempotencyKey) await noteStarter(parts.db, caller, answer, askedAt);
          // Parsing drops every field that is not public.
          return operation.output.parse(answer);
        }
        if (!operation.keepsAnswer) return serve(input);
        if (typeof idempotencyKey !== 'string') return serve(asked);
        return answerOnce(parts.db, [caller.memberId, name, idempotencyKey], asked, () => serve(asked));
      },
    };
  }

  // The caller is admitted before any of the body is read.
  const serve = (route: Route, answer: RawHandlers[RawRouteName]) =>
    app.on(route.method, route.path, async (context) => {
      const caller = admit(await authenticate(context.req.raw), route.permission);
      // Another process may just have connected a forge.
      if (route.permission !== 'public') await parts.connections.refresh();
      return answer(context, caller, exchangeOf(context, caller));
    });

  for (const name of operationNames) {
    serve(operations[name], async (context, _, { perform }) =>
      context.json(await perform(name, await readFields(operations[name], context))),
    );
  }
  const rawHandlers: RawHandlers = createRawHandlers(parts);
  for (const name of Object.keys(rawRoutes) as RawRouteName[]) {
    serve(rawRoutes[name], async (context, caller, exchange) => {
      const response = await rawHandlers[name](context, caller, exchange);
      if (response.status < 400) await audit(parts, caller, [name, rawRoutes[name]], context.req.param());
      return response;
    });
  }
  servePages(app, parts);

  app.notFound(async ({ req }) => {
    if (req.path.startsWith('/api/')) admit(await authenticate(req.raw), 'tasks.read');
    throw new PullwrightError(
      'not_found',
      `There is no ${req.method} ${req.path}; /api/openapi.json lists the routes.`,
    );
  });
  app.onError((error, context) => errorAnswer(parts, error, context));
  return app;
}
