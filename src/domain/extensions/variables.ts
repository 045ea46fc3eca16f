import { variable } from '../../platform/config/index.js';

const UNUSED = "Accepted and unused: the MCP gateway is behind each run's socket, and needs no address.";

export const extensionsVariables = {
  PROPR_EXTENSION_CATALOG_FILE: variable.path(
    'A JSON file of the MCP servers that the operator installed; the same on the service and every worker.',
  ),
  PROPR_AGENT_MCP_URL: variable.optional(UNUSED),
  PROPR_INTERNAL_API_URL: variable.optional(UNUSED),
};
