import type { Context } from 'hono';
import type { ContentfulStatusCode } from 'hono/utils/http-status';
import { type ApiError, type ErrorCode, InvalidField, PullwrightError, StaleRevision } from '../../contract/index.js';
import type { ApiParts } from './types.js';

// A forge that refuses our credentials is never a 401: that would tell the caller that their own are wrong.
const statuses: Record<ErrorCode, ContentfulStatusCode> = {
  invalid_config: 400,
  invalid_input: 400,
  invalid_workflow: 400,
  unknown_agent: 400,
  unknown_model: 400,
  unknown_branch: 400,
  agent_unavailable: 400,
  forge_not_found: 400,
  unauthenticated: 401,
  forbidden: 403,
  not_found: 404,
  conflict: 409,
  lease_lost: 409,
  push_stale: 409,
  too_large: 413,
  rate_limited: 429,
  decryption_failed: 500,
  git_failed: 500,
  internal: 500,
  forge_unauthorized: 502,
  forge_rejected: 502,
  git_unauthorized: 502,
  push_rejected: 502,
  service_unreachable: 502,
  forge_unavailable: 503,
  forge_rate_limited: 503,
  git_unavailable: 503,
  sandbox_unavailable: 503,
  sandbox_lost: 503,
  webhook_unavailable: 502,
  toolchain_unavailable: 503,
  database_unavailable: 503,
  database_damaged: 503,
  disk_full: 507,
  disk_low: 507,
};

export function describeError({ logger, redactor }: ApiParts, thrown: unknown, route: string) {
  const error =
    thrown instanceof PullwrightError
      ? thrown
      : new PullwrightError('internal', 'The service failed unexpectedly; its log has the details.');
  const status = statuses[error.code];
  if (status === 500) logger.error({ err: thrown, route }, 'Request failed');
  const field = error instanceof InvalidField || error instanceof StaleRevision ? error.field : null;
  const answer: ApiError = { code: error.code, ...redactor.redactDeep({ message: error.message, field }) };
  return { answer, status, retryAfterMs: error.retryAfterMs };
}

export function errorAnswer(parts: ApiParts, thrown: Error, context: Context): Response {
  const { answer, status, retryAfterMs } = describeError(parts, thrown, `${context.req.method} ${context.req.path}`);
  if (status === 401) context.header('WWW-Authenticate', 'Bearer');
  if (retryAfterMs) context.header('Retry-After', String(Math.ceil(retryAfterMs / 1000)));
  return context.json(answer, status);
}
