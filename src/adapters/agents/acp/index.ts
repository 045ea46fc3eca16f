import { PullwrightError } from '../../../contract/index.js';
import { variable } from '../../../platform/config/index.js';
import type { AgentType } from '../adapter.js';
import { shellCommand } from '../shell-command.js';
import { acpDriver } from './driver.js';

export { acpDriver };

const variables = {
  ACP_TIMEOUT_MS: variable.milliseconds('How long an agent of the `acp` type may run.', 86_400_000),
};

/** The protocol can resume a session, but does not say where an agent keeps it. */
function ownSessionPaths({ ACP_SESSION_PATHS = '' }: Record<string, string>): string[] {
  const paths = ACP_SESSION_PATHS.split(',').flatMap((path) => path.trim().replace(/^~\//, '') || []);
  const isInHome = (path: string) => /^[\w.][\w./@-]*$/.test(path) && !/(^|\/)\.\.?(\/|$)|^workspace(\/|$)/.test(path);
  if (paths.every(isInHome)) return paths;
  throw new PullwrightError(
    'agent_unavailable',
    "ACP_SESSION_PATHS is not valid; list paths in the agent's home with commas, such as .my-agent/sessions.",
  );
}

export const acp: AgentType = {
  name: 'acp',
  variables,
  configure: (environment) => ({
    cli: null,
    title: 'Agent Client Protocol',
    models: {},
    defaultModel: null,
    efforts: [],
    hosts: [],
    sessionPaths: [],
    ownSessionPaths,
    timeoutMs: environment.read(variables).ACP_TIMEOUT_MS,
    protocols: ['openai', 'anthropic', 'mistral', 'gemini'],
    serviceProtocols: () => [],
    needsCredentials: false,
    billingOfVariable: () => null,
    login: null,
    launch: ({ prompt, model, effort, endpoints, session }, context) => ({
      command: shellCommand({ model, effort, endpoints }, context),
      homeFiles: {},
      driver: acpDriver({ title: 'The agent' }, { prompt, model, resumeId: session?.resumeId ?? null }, context.env.TZ),
    }),
  }),
};
