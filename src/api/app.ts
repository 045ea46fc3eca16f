import { type Context, Hono } from 'hono';
import {
  type Operation,
  type OperationName,
  operationNames,
  operations,
  PullwrightError,
  type RawRouteName,
  type Route,
  rawRoutes,
} from '../model/index.js';
import { type Authenticate, admit, type Caller } from './caller.js';
import { errorAnswer } from './errors.js';
import { createHandlers, createRawHandlers } from './handlers/all.js';
import { hostCheck } from './host-check.js';
import { checkInput, readFields } from './input.js';
import { authenticateOwner, loadOwnerToken } from './owner-token.js';
import type { ApiParts, Handlers } from './types.js';

/** Probes and forges use names of their own for us. Neither route reveals anything. */
const PATHS_FOR_ANY_HOST = [operations.getHealth.path, rawRoutes.receiveWebhook.path];

export function createApi(parts: ApiParts): Hono {
  const token = loadOwnerToken(parts.environment.dataDir);
  parts.redactor.add(token);
  return createRoutes(parts, authenticateOwner(token));
}

export function createRoutes(parts: ApiParts, authenticate: Authenticate): Hono {
  const app = new Hono();
  const checkHost = hostCheck(parts.environment);
  app.use((context, next) => {
    context.header('X-Content-Type-Options', 'nosniff');
    context.header('Cache-Control', 'no-store');
    return PATHS_FOR_ANY_HOST.includes(context.req.path) ? next() : checkHost(context, next);
  });

  // The caller is admitted before any of the body is read.
  const serve = (route: Route, answer: (context: Context, caller: Caller) => Promise<Response>) =>
    app.on(route.method, route.path, async (context) =>
      answer(context, admit(await authenticate(context.req.raw), route.permission)),
    );

  const handlers = createHandlers(parts);
  for (const name of operationNames) {
    serve(operations[name], async (context, caller) =>
      context.json(await perform(handlers, name, await readFields(operations[name], context), caller)),
    );
  }
  const rawHandlers = createRawHandlers(parts);
  for (const name of Object.keys(rawRoutes) as RawRouteName[]) serve(rawRoutes[name], rawHandlers[name]);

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

/** Runs an operation for an admitted caller. Parsing the answer drops every field that is not public. */
async function perform(handlers: Handlers, name: OperationName, fields: Record<string, unknown>, caller: Caller) {
  const operation: Operation = operations[name];
  const handler = handlers[name] as (input: unknown, caller: Caller) => Promise<unknown>;
  return operation.output.parse(await handler(checkInput(operation, fields), caller));
}
