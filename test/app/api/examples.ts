import { z } from 'zod';

/** The least that a JSON schema accepts, as far as can be told without reading its patterns. */
function least(schema, text: string) {
  const choice = schema.anyOf?.[0] ?? schema.oneOf?.[0];
  if (choice) return least(choice, text);
  if ('const' in schema || schema.enum) return schema.const ?? schema.enum[0];
  if (schema.type === 'string') return text.padEnd(schema.minLength ?? 0, 'x').slice(0, schema.maxLength);
  if (schema.type === 'boolean') return false;
  if (schema.type === 'array') return Array.from({ length: schema.minItems ?? 0 }, () => least(schema.items, text));
  if (schema.type !== 'object') return Math.max(1, schema.minimum ?? 1);
  return Object.fromEntries((schema.required ?? []).map((name) => [name, least(schema.properties[name], text)]));
}

const REPOSITORY_FIELD = /^repositor(y|ies)(Ids?)?$/;

export const fieldsOf = (route) => Object.keys(route.input?.shape ?? {});
export const namesRepository = (route) => fieldsOf(route).some((field) => REPOSITORY_FIELD.test(field));
export const parametersOf = (route): string[] => route.path.match(/(?<=:)\w+/g) ?? [];

/** An input for any route: this text wherever one is needed, this repository, and this id throughout the path. */
export function exampleInput(route, { text, repository, id }: { text: string; repository?: string; id?: unknown }) {
  const schema = z.toJSONSchema(route.input ?? z.object({}), { io: 'input' });
  const input = least(schema, text);
  for (const name of parametersOf(route)) if (id) input[name] = id;
  for (const field of [...fieldsOf(route), ...parametersOf(route)].filter((each) => REPOSITORY_FIELD.test(each))) {
    if (repository) input[field] = /s$/.test(field) ? [repository] : repository;
  }
  return input;
}
