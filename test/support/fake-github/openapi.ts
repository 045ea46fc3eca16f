import { readFileSync } from 'node:fs';
import { Ajv } from 'ajv';

const { operations } = JSON.parse(
  readFileSync(new URL('../../adapters/forges/fixtures/github-openapi.json', import.meta.url), 'utf8'),
);

/** Fixed segments win: /issues/comments is not issue "comments". */
const routes = Object.keys(operations)
  .sort((one, other) => one.split('{').length - other.split('{').length)
  .map((route) => ({ route, pattern: new RegExp(`^${route.replace(/\{(\w+)\}/g, '(?<$1>[^/]+)')}$`) }));

const bodies = new Ajv({ strict: false, validateFormats: false });
const queries = new Ajv({ strict: false, validateFormats: false, coerceTypes: true });

export function findOperation(method: string, pathname: string) {
  for (const { route, pattern } of routes) {
    const match = pattern.exec(`${method} ${pathname}`);
    if (!match) continue;
    const path = Object.fromEntries(
      Object.entries(match.groups ?? {}).map(([name, text]) => [name, decodeURIComponent(text)]),
    );
    return { route, path, status: operations[route].statuses.includes(201) && method === 'POST' ? 201 : 200 };
  }
  return null;
}

/** Stricter than GitHub, which ignores a field that it does not know. */
export function violationOf(route: string, query: object, body: object | undefined) {
  const operation = operations[route];
  operation.querySchema ??= { type: 'object', properties: operation.query, additionalProperties: false };
  if (!queries.validate(operation.querySchema, { ...query })) return `query: ${queries.errorsText()}`;
  if (!operation.body) return body ? 'takes no body' : null;
  const unknown =
    operation.body.properties && Object.keys(body ?? {}).find((key) => !(key in operation.body.properties));
  if (unknown) return `has no field ${unknown}`;
  return bodies.validate(operation.body, body ?? {}) ? null : bodies.errorsText();
}
