import { readFileSync } from 'node:fs';
import { z } from 'zod';
import { apiErrorSchema, type Operation, operations, placeOf, type Route, rawRoutes } from '../../contract/index.js';
import { packagePath } from '../../platform/config/index.js';

export const packageVersion = (): string => JSON.parse(readFileSync(packagePath('package.json'), 'utf8')).version;

export function describeApi(): Record<string, unknown> {
  const paths: Record<string, Record<string, unknown>> = {};
  const routes: Record<string, Route | Operation> = { ...operations, ...rawRoutes };
  for (const [operationId, route] of Object.entries(routes)) {
    const path = route.path.replace(/:(\w+)/g, '{$1}');
    paths[path] = { ...paths[path], [route.method.toLowerCase()]: { operationId, ...describeRoute(route) } };
  }
  return {
    openapi: '3.1.0',
    info: { title: 'Pullwright', version: packageVersion() },
    paths,
    components: {
      securitySchemes: { token: { type: 'http', scheme: 'bearer' } },
      responses: { error: { description: 'A failure', content: json(jsonSchema(apiErrorSchema, 'output')) } },
    },
  };
}

function describeRoute(route: Route | Operation) {
  const success =
    'output' in route
      ? { 200: { description: 'Success', content: json(jsonSchema(route.output, 'output')) } }
      : { '2XX': { description: 'Success' } };
  return {
    summary: route.summary,
    security: route.permission === 'public' ? [] : [{ token: [route.permission] }],
    ...('input' in route ? describeInput(route) : describePath(route)),
    responses: { ...success, default: { $ref: '#/components/responses/error' } },
  };
}

function describePath({ path }: Route) {
  const names = path.match(/(?<=:)\w+/g) ?? [];
  return { parameters: names.map((name) => ({ name, in: 'path', required: true, schema: { type: 'string' } })) };
}

function describeInput(operation: Operation) {
  const { properties = {}, required = [] } = jsonSchema(operation.input, 'input');
  const inBody = (field: string) => placeOf(operation, field) === 'body';
  const fields = Object.entries(properties);
  const parameters = fields
    .filter(([field]) => !inBody(field))
    .map(([field, schema]) => ({
      name: operation.headers?.[field] ?? field,
      in: placeOf(operation, field),
      required: required.includes(field),
      schema,
    }));
  const bodyFields = fields.filter(([field]) => inBody(field));
  if (bodyFields.length === 0) return { parameters };
  const body = {
    type: 'object',
    properties: Object.fromEntries(bodyFields),
    required: required.filter(inBody),
    additionalProperties: false,
  };
  return { parameters, requestBody: { required: body.required.length > 0, content: json(body) } };
}

export function jsonSchema(schema: z.ZodType, io: 'input' | 'output') {
  const { $schema: _dialect, ...described } = z.toJSONSchema(schema, { io });
  return described;
}

const json = (schema: object) => ({ 'application/json': { schema } });
