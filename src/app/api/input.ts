import type { Context } from 'hono';
import { z } from 'zod';
import {
  InvalidField,
  MAX_REQUEST_BYTES,
  type Operation,
  PullwrightError,
  placeOf,
  takesBody,
} from '../../contract/index.js';

type Fields = Record<string, unknown>;

/** Gathers an operation's fields from the path, the headers and the query or body. */
export async function readFields(operation: Operation, context: Context): Promise<Fields> {
  const sent = takesBody(operation)
    ? await readJsonObject(context, operation.maxRequestBytes)
    : readQuery(operation, context);
  const headers = Object.entries(operation.headers ?? {}).flatMap(([field, name]) => {
    const value = context.req.header(name);
    return value === undefined ? [] : [[field, value]];
  });
  return { ...sent, ...Object.fromEntries(headers), ...context.req.param() };
}

export function checkInput(operation: Operation, fields: Fields): Fields {
  const checked = operation.input.safeParse(fields, { reportInput: true });
  if (checked.success) return checked.data;
  const [issue] = checked.error.issues;
  if (!issue) throw checked.error;
  if (issue.code === 'unrecognized_keys') {
    const known = Object.keys(operation.input.shape).join(', ') || 'none';
    throw new InvalidField(
      [...issue.path, issue.keys[0]].join('.').slice(0, 200),
      issue.path.length > 0 ? 'is unknown; leave it out' : `is unknown; the fields are: ${known}`,
    );
  }
  // Zod's own message for a pattern quotes it.
  const why = issue.message.includes('must match pattern')
    ? 'it has a character that is not allowed there'
    : issue.message;
  const problem = issue.input === undefined ? 'is missing; add it' : `is not valid (${why})`;
  throw new InvalidField(issue.path.join('.'), problem);
}

/**
 * Refuses a larger body as soon as its header or its bytes show that. Hono's `bodyLimit` will not do: for a body of no
 * stated length it copies the request, which throws unless the Node adapter has replaced the global `Request`.
 */
export async function readBody({ req }: Context, maxSize: number): Promise<Buffer> {
  const tooLarge = () =>
    new PullwrightError('too_large', `The request is larger than ${maxSize / 2 ** 20} MB; shorten it.`);
  if (Number(req.header('content-length')) > maxSize) throw tooLarge();
  const chunks: Uint8Array[] = [];
  let size = 0;
  // Cancelling would close the connection before the refusal is sent.
  for await (const chunk of req.raw.body?.values({ preventCancel: true }) ?? []) {
    size += chunk.length;
    if (size > maxSize) throw tooLarge();
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

const notAnObject = () =>
  new PullwrightError('invalid_input', 'The body is not a JSON object; send one, such as {"name": "value"}.');

export async function readJson(context: Context, maxBytes = MAX_REQUEST_BYTES): Promise<unknown> {
  const text = new TextDecoder().decode(await readBody(context, maxBytes));
  try {
    return JSON.parse(text || '{}');
  } catch {
    // The parser's own message quotes the body, which may hold a secret.
    throw notAnObject();
  }
}

async function readJsonObject(context: Context, maxBytes?: number): Promise<Fields> {
  const { data } = z.record(z.string(), z.unknown()).safeParse(await readJson(context, maxBytes));
  if (data) return data;
  throw notAnObject();
}

function readQuery(operation: Operation, context: Context): Fields {
  const fields = Object.entries(operation.input.shape).flatMap(([field, schema]) => {
    const text = placeOf(operation, field) === 'query' && context.req.queries(field)?.join(',');
    return text ? [[field, fromText(schema, text)]] : [];
  });
  return Object.fromEntries(fields);
}

/** A text that does not fit is left as it is, for the schema to refuse. */
function fromText(schema: z.core.$ZodType, text: string): unknown {
  if (schema instanceof z.ZodOptional || schema instanceof z.ZodDefault) return fromText(schema.unwrap(), text);
  if (schema instanceof z.ZodArray) return text.split(',').map((item) => fromText(schema.element, item));
  if (schema instanceof z.ZodNumber) return Number(text);
  if (schema instanceof z.ZodBoolean) return z.stringbool().safeParse(text).data ?? text;
  return text;
}
