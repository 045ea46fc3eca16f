import { variable } from '../../../platform/config/index.js';
import { acpDriver } from '../acp/index.js';
import type { AgentType, LaunchContext } from '../adapter.js';
import { sdkVariables } from '../providers.js';
import type { Launch, LaunchRequest } from '../types.js';

const TITLE = 'Gemini CLI';
const PEER = { title: TITLE, hidesCutAnswers: true, forgetsCancelledTurn: true };
const DEFAULT_MODEL = 'gemini-3.1-pro-preview';

const variables = {
  GEMINI_TIMEOUT_MS: variable.milliseconds('How long Gemini CLI may run.', 86_400_000),
};

const DEFAULT_ENV = {
  // Trust would let the repository's settings run hooks and MCP servers, and its `.env` redirect the CLI.
  GEMINI_CLI_TRUST_WORKSPACE: 'false',
  GEMINI_CLI_NO_RELAUNCH: 'true',
};

const SETTINGS = {
  general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
  privacy: { usageStatisticsEnabled: false },
  security: { auth: { selectedType: 'gemini-api-key' } },
};

function launch({ prompt, model, endpoints, session }: LaunchRequest, context: LaunchContext): Launch {
  return {
    command: {
      // Without a model, it pays for a second one to choose among them.
      argv: ['gemini', '--acp', '--model', model ?? DEFAULT_MODEL],
      env: { ...DEFAULT_ENV, ...context.env, ...sdkVariables(endpoints) },
    },
    homeFiles: { '.gemini/settings.json': JSON.stringify(SETTINGS) },
    driver: acpDriver(PEER, { prompt, resumeId: session?.resumeId ?? null }, context.env.TZ),
  };
}

export const gemini: AgentType = {
  name: 'gemini',
  variables,
  configure: (environment) => ({
    cli: { title: TITLE, program: 'gemini', installCommand: 'npm install -g @google/gemini-cli' },
    models: { [DEFAULT_MODEL]: 'pro', 'gemini-3.8-flash': 'flash', 'gemini-3.5-flash-lite': 'flash-lite' },
    defaultModel: DEFAULT_MODEL,
    efforts: [],
    hosts: [],
    instructionsFile: '.gemini/GEMINI.md',
    sessionPaths: ['.gemini/projects.json', '.gemini/tmp'],
    timeoutMs: environment.read(variables).GEMINI_TIMEOUT_MS,
    protocols: ['gemini'],
    serviceProtocols: () => ['gemini'],
    needsCredentials: true,
    billingOfVariable: (name) => (name === 'GEMINI_API_KEY' ? 'key' : null),
    login: null,
    launch,
  }),
};
