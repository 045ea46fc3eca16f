import type { ApiParts } from '../types.js';
import { agentLoginHandlers } from './agent-logins.js';
import { authHandlers } from './auth.js';
import { changeHandlers } from './changes.js';
import { deniedHostHandlers } from './denied-hosts.js';
import { eventHandlers } from './events.js';
import { mcpHandlers } from './mcp.js';
import { memberHandlers } from './members.js';
import { metricHandlers } from './metrics.js';
import { oauthHandlers } from './oauth.js';
import { overviewHandlers } from './overview.js';
import { githubAppHandlers, setupHandlers } from './setup.js';

export function controlPlaneHandlers(parts: ApiParts) {
  return {
    ...authHandlers(parts),
    ...memberHandlers(parts),
    ...setupHandlers(parts),
    ...agentLoginHandlers(parts),
    ...overviewHandlers(parts),
    ...changeHandlers(parts),
    ...deniedHostHandlers(parts),
  };
}

export function controlPlaneRawHandlers(parts: ApiParts) {
  return {
    ...oauthHandlers(parts),
    ...githubAppHandlers(parts),
    ...eventHandlers(parts),
    ...metricHandlers(parts),
    ...mcpHandlers(parts),
  };
}
