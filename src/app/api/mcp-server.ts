import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { WebStandardStreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js';
import {
  CallToolRequestSchema,
  type CallToolResult,
  ErrorCode,
  ListToolsRequestSchema,
  McpError,
  type Tool,
} from '@modelcontextprotocol/sdk/types.js';
import { type Operation, type OperationName, operationNames, operations } from '../../contract/index.js';
import { admit, type Caller } from '../../domain/access/index.js';
import { describeError } from './errors.js';
import { jsonSchema, packageVersion } from './openapi.js';
import type { ApiParts, Exchange } from './types.js';

interface Call extends Pick<Exchange, 'perform'> {
  request: Request;
  message: unknown;
  caller: Caller;
}

function toTool({ mcp, summary, input, method }: Operation): Tool[] {
  if (!mcp) return [];
  const inputSchema = jsonSchema(input, 'input') as Tool['inputSchema'];
  return [{ name: mcp, description: summary, inputSchema, annotations: { readOnlyHint: method === 'GET' } }];
}

const asText = (value: unknown) => [{ type: 'text' as const, text: JSON.stringify(value) }];

/** A server for one request. A tool is an operation, with the same permission, checks and audit as over HTTP. */
export async function answerMcp(parts: ApiParts, { request, message, caller, perform }: Call): Promise<Response> {
  const offered = operationNames.filter((name) => caller.tools?.offers(name) ?? true);
  const operationOf = (name: OperationName): Operation => operations[name];
  const server = new Server({ name: 'pullwright', version: packageVersion() }, { capabilities: { tools: {} } });
  server.setRequestHandler(ListToolsRequestSchema, () => ({
    tools: offered
      .map(operationOf)
      .filter(({ permission }) => permission === 'public' || caller.permissions.includes(permission))
      .flatMap(toTool),
  }));
  server.setRequestHandler(CallToolRequestSchema, async ({ params }): Promise<CallToolResult> => {
    const name = offered.find((each) => operationOf(each).mcp === params.name);
    if (!name) throw new McpError(ErrorCode.InvalidParams, `There is no tool ${params.name}; tools/list names them.`);
    try {
      admit(caller, operations[name].permission);
      const fields = params.arguments ?? {};
      return { content: asText(await (caller.tools?.call(name, fields, perform) ?? perform(name, fields))) };
    } catch (error) {
      return { isError: true, content: asText(describeError(parts, error, `MCP ${params.name}`).answer) };
    }
  });
  const transport = new WebStandardStreamableHTTPServerTransport({ enableJsonResponse: true });
  await server.connect(transport);
  try {
    return await transport.handleRequest(request, { parsedBody: message });
  } finally {
    await server.close();
  }
}
