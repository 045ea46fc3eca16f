import { z } from 'zod';
import { errorCodes } from '../errors.js';

export const permissions = [
  'tasks.read',
  'tasks.run',
  'tasks.allow_secret',
  'instance.approve_hosts',
  'instance.manage_agents',
  'instance.manage_members',
  'instance.manage_repositories',
  'instance.manage_settings',
] as const;
export type Permission = (typeof permissions)[number];

/** Whether members lack it. Its use to change anything goes on the audit trail. */
export function isAdministrative(permission: Route['permission']): boolean {
  return permission.startsWith('instance.') || permission === 'tasks.allow_secret';
}

export interface Route {
  method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  /** `:name` is a parameter. */
  path: string;
  summary: string;
  permission: Permission | 'public';
  /**
   * The fields, beside those in the path, numbers and flags, whose values the audit trail may keep. Having this
   * also puts a read, or a member's operation, on the trail.
   */
  audited?: string[];
}

/** A JSON operation. Its route, OpenAPI entry, client method and MCP tool are all made from this. */
export interface Operation extends Route {
  /** Every field in one object, wherever it travels: see `placeOf`. */
  input: z.ZodObject;
  /** An answer holds these fields and no others. */
  output: z.ZodType;
  /** The fields that travel in a header, with its name. */
  headers?: Record<string, string>;
  /** Fields that only an administrator may set, each with its permission. Setting one is audited, with its value. */
  guardedFields?: Record<string, Permission>;
  /** The API keeps its answer for each `Idempotency-Key`. Without this, a handler that takes a key deals with it. */
  keepsAnswer?: boolean;
  mcp?: string;
  /** In place of `MAX_REQUEST_BYTES`. */
  maxRequestBytes?: number;
}

export function placeOf(operation: Operation, field: string): 'path' | 'header' | 'query' | 'body' {
  if (operation.path.split('/').includes(`:${field}`)) return 'path';
  if (operation.headers && Object.hasOwn(operation.headers, field)) return 'header';
  return takesBody(operation) ? 'body' : 'query';
}

/** What these fields need, beside the operation's own permission. */
export function furtherPermissions({ guardedFields = {} }: Partial<Operation>, fields: Record<string, unknown>) {
  return Object.entries(guardedFields).flatMap(([field, permission]) => (fields[field] ? [permission] : []));
}

export function takesBody(route: Route): boolean {
  return route.method !== 'GET' && route.method !== 'DELETE';
}

/** The body of every answer that is not a success. */
export const apiErrorSchema = z.object({
  code: z.enum(errorCodes),
  message: z.string(),
  /** The part of the request that is wrong, such as `agents.0.alias`. */
  field: z.string().nullable(),
});
export type ApiError = z.infer<typeof apiErrorSchema>;

export const MAX_REQUEST_BYTES = 4 * 1024 * 1024;
export const MAX_PAGE_SIZE = 500;

/** In the data directory. */
export const OWNER_TOKEN_FILE = 'admin-token';

export const noFields = z.strictObject({});
export const nameSchema = z.string().trim().min(1).max(4096);
export const pageSizeSchema = z.number().int().min(1).max(MAX_PAGE_SIZE).default(50);
export const labelSchema = z
  .string()
  .trim()
  .regex(/^\P{Cc}{1,100}$/u, 'give one line of 1 to 100 characters');
export const taskIdSchema = nameSchema.describe("The task's id, or a start of it that no other task has.");

/** Another site's page cannot send this header, so a change that is signed in by a cookie must have it. */
export const CSRF_HEADER = 'X-Pullwright-CSRF';
