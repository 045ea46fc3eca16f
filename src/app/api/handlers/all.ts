import { automationHandlers } from '../../../features/automations/index.js';
import { checkHandlers } from '../../../features/checks/index.js';
import { goalHandlers } from '../../../features/goals/index.js';
import { importHandlers } from '../../../features/imports/index.js';
import { planHandlers } from '../../../features/plans/index.js';
import { replayHandlers } from '../../../features/replay/index.js';
import type { ApiParts, Handlers, RawHandlers } from '../types.js';
import { agentHandlers } from './agents.js';
import { controlPlaneHandlers, controlPlaneRawHandlers } from './control-plane.js';
import { extensionHandlers } from './extensions.js';
import { inboxHandlers } from './inbox.js';
import { instanceHandlers } from './instance.js';
import { noteHandlers } from './notes.js';
import { repositoryHandlers } from './repositories.js';
import { searchHandlers } from './search.js';
import { settingHandlers } from './settings.js';
import { taskHandlers } from './tasks.js';
import { webhookHandlers } from './webhook.js';
import { artifactHandlers, workItemHandlers } from './work-items.js';

export function createHandlers(parts: ApiParts): Handlers {
  return {
    ...instanceHandlers(parts),
    ...taskHandlers(parts),
    ...workItemHandlers(parts),
    ...repositoryHandlers(parts),
    ...noteHandlers(parts),
    ...checkHandlers(parts),
    ...replayHandlers(parts),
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
  return { ...webhookHandlers(parts), ...artifactHandlers(parts), ...controlPlaneRawHandlers(parts) };
}
