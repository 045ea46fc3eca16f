// The gateway and the stdio bridge share these rules. The bridge runs in the sandbox, so this file imports nothing.

export const MCP_LIMITS = {
  requestBytes: 64 * 1024,
  responseBytes: 2 ** 20,
  connections: 4,
  requests: 256,
  trafficBytes: 16 * 2 ** 20,
  deadlineMs: 10_000,
  grantMs: 12 * 3_600_000,
};

type Fields = Record<string, unknown>;
type Id = string | number;

/** Without an id, a notification. */
export interface Call {
  jsonrpc: '2.0';
  id?: Id;
  method: string;
  params?: Fields;
}

export type Reply = { jsonrpc: '2.0'; id: Id | null } & (
  | { result: Fields }
  | { error: { code: number; message: string } }
);

export const INITIALIZED: Call = { jsonrpc: '2.0', method: 'notifications/initialized' };
const INVALID_REQUEST = -32600;
const UNKNOWN_METHOD = -32601;
const INVALID_PARAMS = -32602;
const FAILED = -32000;

const isFields = (value: unknown): value is Fields =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

export function parseMessage(text: string): Fields | null {
  try {
    const message: unknown = JSON.parse(text);
    return isFields(message) && message.jsonrpc === '2.0' ? message : null;
  } catch {
    return null;
  }
}

export function failure(id: Id | undefined, message: string, code = FAILED): Reply {
  return { jsonrpc: '2.0', id: id ?? null, error: { code, message } };
}

/** The call to pass on, built anew from the fields that are allowed, or the answer that refuses it. */
export function screen(text: string, tools: string[]): Call | Reply {
  const { id, method, params = {} } = parseMessage(text) ?? {};
  if (
    typeof method !== 'string' ||
    !isFields(params) ||
    !(id === undefined || typeof id === 'string' || typeof id === 'number')
  ) {
    return failure(undefined, 'Send one JSON-RPC 2.0 request.', INVALID_REQUEST);
  }
  if (id === undefined)
    return method === INITIALIZED.method
      ? INITIALIZED
      : failure(id, 'That notification is not allowed.', UNKNOWN_METHOD);
  const call = (allowed: Fields): Call => ({ jsonrpc: '2.0', id, method, params: allowed });
  switch (method) {
    case 'initialize':
      // With no capabilities, a server knows that it may not ask for sampling, roots or input.
      return call({ protocolVersion: params.protocolVersion, clientInfo: params.clientInfo, capabilities: {} });
    case 'ping':
      return call({});
    case 'tools/list':
      return call({ cursor: params.cursor });
    case 'tools/call':
      if (tools.some((tool) => tool === params.name)) return call({ name: params.name, arguments: params.arguments });
      return failure(id, 'The extension profile does not allow that tool.', INVALID_PARAMS);
    default:
      return failure(id, 'Only tools are available.', UNKNOWN_METHOD);
  }
}

/** A server's own request can have the same id as ours. */
export const answers = (message: Fields | null, call: Call): message is Fields =>
  message !== null && message.id === call.id && !('method' in message);

/** What the agent gets of a server's answer. An error keeps its code alone, since its text may quote a secret. */
export function narrow(call: Call, answer: Fields, tools: string[], redact: (result: Fields) => Fields): Reply {
  const { result, error } = answer;
  if (!isFields(result)) {
    const code = isFields(error) && Number.isInteger(error.code) ? Number(error.code) : FAILED;
    return failure(call.id, 'The MCP server answered with an error.', code);
  }
  const reply = (fields: Fields): Reply => ({ jsonrpc: '2.0', id: call.id ?? null, result: redact(fields) });
  if (call.method === 'initialize') return reply({ ...result, capabilities: { tools: {} } });
  if (call.method !== 'tools/list') return reply(result);
  const listed: unknown[] = Array.isArray(result.tools) ? result.tools : [];
  const allowed = listed.filter((tool) => isFields(tool) && tools.some((name) => name === tool.name));
  return reply({ tools: allowed, nextCursor: result.nextCursor });
}
