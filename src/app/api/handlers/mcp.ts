import { PullwrightError } from '../../../contract/index.js';
import { readJson } from '../input.js';
import type { ApiParts, RawHandlers } from '../types.js';

export function mcpHandlers(parts: ApiParts) {
  return {
    async callMcp(context, caller, { perform }) {
      const message = await readJson(context);
      const { answerMcp } = await import('../mcp-server.js');
      return answerMcp(parts, { request: context.req.raw, message, caller, perform });
    },

    /** The protocol's way to say that the server never speaks first. */
    async openMcpStream(context) {
      const { code, message } = new PullwrightError('invalid_input', 'The MCP server is stateless; use POST.');
      return context.json({ code, message, field: null }, 405, { Allow: 'POST' });
    },
  } satisfies Partial<RawHandlers>;
}
