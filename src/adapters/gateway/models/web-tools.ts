import { objectOf, parseObject, textOf } from './json.js';

/** Tools that the provider runs itself, and that can reach the internet from there. */
const WEB_TOOL = /^(web_search|web_fetch|mcp|code_execution|code_interpreter)/;

/** They are dropped and not refused, since a CLI may offer one in every request. */
export function withoutWebTools(body: Buffer): Buffer {
  const fields = parseObject(body.toString());
  if (!fields) return body;
  const { mcp_servers, web_search_options, ...rest } = fields;
  const tools: unknown[] = Array.isArray(rest.tools) ? rest.tools : [];
  const kept = tools.filter((tool) => !WEB_TOOL.test(textOf(objectOf(tool).type) ?? ''));
  if (kept.length === tools.length && !mcp_servers && !web_search_options) return body;
  const offered = kept.length > 0 ? { tools: kept } : { tools: undefined, tool_choice: undefined };
  return Buffer.from(JSON.stringify({ ...rest, ...offered }));
}

/** Gemini's tools have no type, but a field for each kind, and Google reads both spellings of it. */
export function withoutGoogleTools(body: Buffer): Buffer {
  const fields = parseObject(body.toString());
  if (!fields?.tools) return body;
  const kept = [fields.tools].flat().flatMap((tool) => {
    const { functionDeclarations = objectOf(tool).function_declarations } = objectOf(tool);
    return functionDeclarations ? { functionDeclarations } : [];
  });
  return Buffer.from(JSON.stringify({ ...fields, tools: kept.length > 0 ? kept : undefined }));
}
