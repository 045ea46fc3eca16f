import { variable } from '../../platform/config/index.js';

export const extensionsVariables = {
  PROPR_EXTENSION_CATALOG_FILE: variable.path(
    'A JSON file of the MCP servers that the operator installed; the same on the service and every worker.',
  ),
};
