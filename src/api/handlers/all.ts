import type { ApiParts, Handlers, RawHandlers } from '../types.js';
import { agentHandlers } from './agents.js';
import { automationHandlers } from './automations.js';
import { checkHandlers } from './checks.js';
import { controlPlaneHandlers, controlPlaneRawHandlers } from './control-plane.js';
import { extensionHandlers } from './extensions.js';
import { goalHandlers } from './goals.js';
import { importHandlers } from './imports.js';
import { inboxHandlers } from './inbox.js';
import { instanceHandlers } from './instance.js';
import { planHandlers } from './plans.js';
import { repositoryHandlers } from './repositories.js';
import { searchHandlers } from './search.js';
import { settingHandlers } from './settings.js';
import { taskHandlers } from './tasks.js';
import { webhookHandlers } from './webhook.js';

export function createHandlers(parts: ApiParts): Handlers {
  return {
    ...instanceHandlers(parts),
    ...taskHandlers(parts),
    ...repositoryHandlers(parts),
    ...checkHandlers(parts),
    ...agentHandlers(parts),
    ...settingHandlers(parts),
    ...inboxHandlers(parts),
    ...extensionHandlers(parts),
    ...searchHandlers(parts),
    ...importHandlers(parts),
    ...planHandlers(parts),
    ...goalHandlers(parts),
    ...automationHandlers(parts),
    ...controlPlaneHandlers(parts),
  };
}

export function createRawHandlers(parts: ApiParts): RawHandlers {
  return { ...webhookHandlers(parts), ...controlPlaneRawHandlers(parts) };
}
