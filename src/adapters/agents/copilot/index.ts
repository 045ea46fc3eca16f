import { variable } from '../../../platform/config/index.js';
import type { ModelEndpoint, ModelProtocol } from '../../gateway/index.js';
import { acpDriver } from '../acp/index.js';
import type { AgentType, LaunchContext } from '../adapter.js';
import { nearestEffort } from '../effort.js';
import type { Launch, LaunchRequest } from '../types.js';

const TITLE = 'Copilot CLI';
const PEER = {
  title: TITLE,
  hidesCutAnswers: true,
  outputNoise: /(?<=<)shellId: \d+ /,
  errorAsText: /^Error: (?:([45]\d\d)\b|\S)/,
};
const EFFORTS = ['none', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max'];
const PROTOCOLS: ModelProtocol[] = ['openai', 'anthropic'];

const variables = {
  COPILOT_TIMEOUT_MS: variable.milliseconds('How long Copilot CLI may run.', 86_400_000),
};

/** In this mode it would run the repository's hooks without asking. */
const SETTINGS = { disableAllHooks: true, includeCoAuthoredBy: false };

const protocolOf = (model: string): ModelProtocol => (model.startsWith('claude-') ? 'anthropic' : 'openai');

/** With a provider of its own it needs no GitHub account, but must be told a model. */
function providerEnv(endpoints: ModelEndpoint[], chosen: string | null): Record<string, string> {
  const endpoint = endpoints.find(({ protocol }) => chosen && protocol === protocolOf(chosen)) ?? endpoints[0];
  if (!endpoint) return chosen ? { COPILOT_MODEL: chosen } : {};
  const model = chosen ?? (endpoint.protocol === 'anthropic' ? 'claude-sonnet-5-5' : 'gpt-5.5');
  return {
    COPILOT_OFFLINE: 'true',
    COPILOT_PROVIDER_TYPE: endpoint.protocol,
    COPILOT_PROVIDER_BASE_URL: endpoint.baseUrl,
    COPILOT_PROVIDER_API_KEY: endpoint.token,
    COPILOT_MODEL: model,
    ...(/^gpt-([5-9]|\d\d)/.test(model) && { COPILOT_PROVIDER_WIRE_API: 'responses' }),
  };
}

function launch({ prompt, model, effort, endpoints, session }: LaunchRequest, context: LaunchContext): Launch {
  const level = nearestEffort(effort, EFFORTS);
  const argv = [
    ['copilot', '--acp', '--no-auto-update', '--no-ask-user', '--no-remote-export', '--bash-env', 'on'],
    // Its own GitHub tools would go around the service, which does all forge work.
    ['--disable-builtin-mcps'],
    // The repository's instructions come in the prompt. This also turns off the file for them in its home.
    ['--no-custom-instructions'],
    level ? ['--reasoning-effort', level] : [],
  ].flat();
  return {
    command: { argv, env: { ...context.env, ...providerEnv(endpoints, model) } },
    homeFiles: { '.copilot/settings.json': JSON.stringify(SETTINGS) },
    driver: acpDriver(PEER, { prompt, resumeId: session?.resumeId ?? null }, context.env.TZ),
  };
}

export const copilot: AgentType = {
  name: 'copilot',
  variables,
  configure: (environment) => ({
    cli: { title: TITLE, program: 'copilot', installCommand: 'npm install -g @github/copilot' },
    models: {},
    defaultModel: null,
    efforts: EFFORTS,
    hosts: ['api.github.com', '*.githubcopilot.com'],
    // The repository's settings can turn its hooks on again.
    pluginFolders: ['.github/hooks', '.github/copilot'],
    sessionPaths: ['.copilot/session-state'],
    timeoutMs: environment.read(variables).COPILOT_TIMEOUT_MS,
    protocols: PROTOCOLS,
    serviceProtocols: (model) => (model ? [protocolOf(model)] : PROTOCOLS),
    needsCredentials: true,
    billingOfVariable(name) {
      if (name === 'COPILOT_GITHUB_TOKEN') return 'subscription';
      return name === 'OPENAI_API_KEY' || name === 'ANTHROPIC_API_KEY' ? 'key' : null;
    },
    login: null,
    launch,
  }),
};
