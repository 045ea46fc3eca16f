import type { z } from 'zod';
import { agentLoginOperations } from './agent-logins.js';
import { agentOperations } from './agents.js';
import { authOperations, authRoutes } from './auth.js';
import { automationOperations } from './automations.js';
import { checkOperations } from './checks.js';
import { extensionOperations } from './extensions.js';
import { goalOperations } from './goals.js';
import { importOperations } from './imports.js';
import { inboxOperations } from './inbox.js';
import { instanceOperations } from './instance.js';
import { memberOperations } from './members.js';
import { noteOperations } from './notes.js';
import type { Route } from './operation.js';
import { overviewOperations } from './overview.js';
import { planOperations } from './plans.js';
import { replayOperations } from './replays.js';
import { repositoryOperations } from './repositories.js';
import { searchOperations } from './search.js';
import { settingOperations } from './settings.js';
import { setupOperations, setupRoutes } from './setup.js';
import { liveRoutes, taskViewOperations } from './task-views.js';
import { taskOperations } from './tasks.js';
import { workItemOperations } from './work-items.js';

export const operations = {
  ...instanceOperations,
  ...taskOperations,
  ...workItemOperations,
  ...overviewOperations,
  ...repositoryOperations,
  ...noteOperations,
  ...checkOperations,
  ...replayOperations,
  ...agentOperations,
  ...settingOperations,
  ...inboxOperations,
  ...extensionOperations,
  ...searchOperations,
  ...importOperations,
  ...planOperations,
  ...goalOperations,
  ...automationOperations,
  ...authOperations,
  ...memberOperations,
  ...taskViewOperations,
  ...setupOperations,
  ...agentLoginOperations,
};
export type OperationName = keyof typeof operations;
export const operationNames = Object.keys(operations) as OperationName[];

/** What a caller sends. */
export type InputOf<Name extends OperationName> = z.input<(typeof operations)[Name]['input']>;
/** The same after checking, with defaults filled in. */
export type CheckedInputOf<Name extends OperationName> = z.output<(typeof operations)[Name]['input']>;
export type OutputOf<Name extends OperationName> = z.output<(typeof operations)[Name]['output']>;

/** Routes that are not plain JSON. They are written by hand, but guarded and described from here. */
export const rawRoutes = {
  ...authRoutes,
  ...liveRoutes,
  ...setupRoutes,
  receiveWebhook: {
    method: 'POST',
    path: '/webhook',
    summary: 'Take a delivery from GitHub, Gitea or GitLab, made with GH_WEBHOOK_SECRET, or from Linear',
    permission: 'public',
  },
} satisfies Record<string, Route>;
export type RawRouteName = keyof typeof rawRoutes;
