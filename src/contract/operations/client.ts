import { PullwrightError } from '../errors.js';
import { apiErrorSchema, CSRF_HEADER, MAX_REQUEST_BYTES, type Operation, placeOf, takesBody } from './operation.js';
import { type InputOf, type OperationName, type OutputOf, operationNames, operations } from './table.js';

export interface ClientOptions {
  /** Where the service is. Empty in a page that it served. */
  url: string;
  /** Absent where a cookie signs the caller in. */
  token?: string;
}

/** One method for each operation. A refusal is thrown as a `PullwrightError` whose cause is the `ApiError`. */
export type Client = { [Name in OperationName]: (input: InputOf<Name>) => Promise<OutputOf<Name>> };

type Fields = Record<string, unknown>;

export function createClient(options: ClientOptions): Client {
  const methods = operationNames.map((name) => [name, (input: Fields) => call(options, operations[name], input)]);
  return Object.fromEntries(methods);
}

async function call({ url, token }: ClientOptions, operation: Operation, input: Fields): Promise<unknown> {
  const { path, headers, body } = encode(operation, input);
  if (token) headers.set('Authorization', `Bearer ${token}`);
  else headers.set(CSRF_HEADER, '1');
  const request = { method: operation.method, headers, body };
  const response = await fetch(url.replace(/\/+$/, '') + path, request).catch((cause) => {
    const remedy = 'start it with `pullwright serve`, or set PROPR_API_URL to its address';
    throw new PullwrightError('service_unreachable', `The service does not answer at ${url}; ${remedy}.`, { cause });
  });
  const json: unknown = await response.json().catch(() => undefined);
  const answer = operation.output.safeParse(json);
  if (response.ok && answer.success) return answer.data;
  const failure = apiErrorSchema.safeParse(json);
  if (failure.success) throw new PullwrightError(failure.data.code, failure.data.message, { cause: failure.data });
  throw new PullwrightError(
    'service_unreachable',
    `The answer from ${url} (HTTP ${response.status}) is not one of this Pullwright version; check the address and the version.`,
  );
}

function encode(operation: Operation, input: Fields) {
  const inPlace = (place: string) =>
    Object.entries(input).filter(([field, value]) => value !== undefined && placeOf(operation, field) === place);
  const path = operation.path.replace(/:(\w+)/g, (_, field: string) => pathSegment(field, input[field]));
  const headers = new Headers();
  for (const [field, value] of inPlace('header'))
    headers.set(operation.headers?.[field] ?? field, headerValue(field, value));
  if (takesBody(operation)) {
    headers.set('Content-Type', 'application/json');
    return {
      path,
      headers,
      body: withinLimit(JSON.stringify(Object.fromEntries(inPlace('body'))), operation.maxRequestBytes),
    };
  }
  const query = new URLSearchParams(inPlace('query').map(([field, value]): [string, string] => [field, String(value)]));
  return { path: query.size > 0 ? `${path}?${query}` : path, headers, body: undefined };
}

function pathSegment(field: string, value: unknown): string {
  // A URL drops these segments, escaped or not, and the request would reach another operation.
  if (['', '.', '..'].includes(String(value))) {
    throw new PullwrightError('invalid_input', `The ${field} cannot be "${value}"; give its name.`);
  }
  return encodeURIComponent(String(value));
}

function headerValue(field: string, value: unknown): string {
  if (/^[ -~]*$/.test(String(value))) return String(value);
  throw new PullwrightError('invalid_input', `The field "${field}" travels in a header; use only ASCII characters.`);
}

/** The service refuses before the upload ends, which a sender may see only as a broken connection. */
function withinLimit(body: string, maxBytes = MAX_REQUEST_BYTES): string {
  if (new Blob([body]).size <= maxBytes) return body;
  throw new PullwrightError('too_large', `The request is larger than ${maxBytes / 2 ** 20} MB; shorten it.`);
}
