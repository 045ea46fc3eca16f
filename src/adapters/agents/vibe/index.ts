import { join } from 'node:path';
import { parse } from 'dotenv';
import { stringify } from 'smol-toml';
import { SANDBOX_HOME } from '../../../contract/index.js';
import { variable } from '../../../platform/config/index.js';
import type { ModelEndpoint } from '../../gateway/index.js';
import type { AgentType, LaunchContext, LoginSpec } from '../adapter.js';
import { isToken } from '../json.js';
import type { Launch, LaunchRequest } from '../types.js';
import { vibeOutput } from './parser.js';
import { EXPORT_FOLDER } from './transcript.js';

const variables = {
  VIBE_TIMEOUT_MS: variable.milliseconds('How long Mistral Vibe may run.', 86_400_000),
  VIBE_ANALYSIS_TIMEOUT_MS: variable.milliseconds('How long Mistral Vibe may take to rank files.', 1_800_000),
  VIBE_MAX_TURNS: variable.integer('How many turns Mistral Vibe may take.', 1000, 1),
  VIBE_CONFIG_PATH: variable.path("The folder with Mistral Vibe's `.env` and `config.toml`; `~/.vibe` if unset."),
  HOST_VIBE_DIR: variable.path('Used when `VIBE_CONFIG_PATH` is not set.'),
};

const DEFAULT_MODEL = 'mistral-medium-3.5';
/** Vibe's names for its built-in models are not the API's. */
const API_NAMES = new Map([
  [DEFAULT_MODEL, 'mistral-medium-3-5'],
  ['devstral-small', 'devstral-small-latest'],
]);

/** Vibe asks for its default model under a name of its own, and a subscription's key is good only for some names. */
const requestedName = (model: string) =>
  model === DEFAULT_MODEL ? 'mistral-vibe-cli-latest' : (API_NAMES.get(model) ?? model);

// Vibe drops a prompt on standard input when it has no terminal.
const PROMPT_FILE = 'task.md';
const POINTER = `Read the whole file ${SANDBOX_HOME}/${PROMPT_FILE}, in parts if it is long, and do the task that it describes.`;

const login = (hostDir: string): LoginSpec => ({
  hostDir,
  files: (dir) => ({
    credentials: [{ source: join(dir, '.env'), target: '.vibe/.env' }],
    config: [{ source: join(dir, 'config.toml'), target: '.vibe/config.toml' }],
  }),
  inspect(file) {
    const keys = Object.entries(parse(file)).filter(([name]) => /KEY|TOKEN|SECRET/i.test(name));
    const secrets = keys.map(([, value]) => value).filter(isToken);
    return secrets.length > 0 ? { billing: 'key', rotates: false, secrets } : null;
  },
  refresh: () => null,
  // The Python CLI writes `.env` when it has no keyring, from which no sandbox could be given the key.
  command: (dir) => ({
    argv: ['vibe', '--setup'],
    env: { VIBE_HOME: dir, VIBE_CLI: 'python', VIBE_TEST_DISABLE_KEYRING: '1' },
  }),
});

function gatewayConfig({ baseUrl }: ModelEndpoint, model: string): string {
  return stringify({
    active_model: model,
    providers: [{ name: 'mistral', api_base: baseUrl, api_key_env_var: 'MISTRAL_API_KEY', backend: 'mistral' }],
    models: [{ name: requestedName(model), provider: 'mistral', alias: model }],
  });
}

function launch(request: LaunchRequest, context: LaunchContext, maxTurns: number): Launch {
  const [endpoint] = request.endpoints;
  const model = request.model ?? (endpoint ? DEFAULT_MODEL : '');
  const resumeId = request.session?.resumeId;
  const argv = [
    ['vibe', '-p', POINTER, '--output', 'streaming', '--auto-approve', '--max-turns', String(maxTurns)],
    ['--output-dir', `${SANDBOX_HOME}/${EXPORT_FOLDER}`],
    resumeId ? ['--resume', resumeId] : [],
  ].flat();
  const env = {
    VIBE_HOME: `${SANDBOX_HOME}/.vibe`,
    VIBE_ENABLE_TELEMETRY: 'false',
    VIBE_ENABLE_UPDATE_CHECKS: 'false',
    VIBE_ENABLE_AUTO_UPDATE: 'false',
    VIBE_ENABLE_CONNECTORS: 'false',
    ...context.env,
    ...(model && { VIBE_ACTIVE_MODEL: model }),
    ...(endpoint && { MISTRAL_API_KEY: endpoint.token }),
  };
  return {
    command: { argv, env },
    homeFiles: {
      [PROMPT_FILE]: request.prompt,
      ...(endpoint && { '.vibe/config.toml': gatewayConfig(endpoint, model) }),
    },
    ...vibeOutput(context.home, API_NAMES.get(model) ?? model),
  };
}

export const vibe: AgentType = {
  name: 'vibe',
  variables,
  configure(environment) {
    const values = environment.read(variables);
    const ownDir = environment.raw.VIBE_HOME || join(environment.home, '.vibe');
    return {
      cli: { title: 'Mistral Vibe', program: 'vibe', installCommand: 'uv tool install mistral-vibe' },
      models: { [DEFAULT_MODEL]: 'medium' },
      defaultModel: DEFAULT_MODEL,
      billedModel: (model) => API_NAMES.get(model) ?? model,
      efforts: [],
      hosts: ['api.mistral.ai'],
      sessionPaths: [],
      timeoutMs: values.VIBE_TIMEOUT_MS,
      analysisTimeoutMs: values.VIBE_ANALYSIS_TIMEOUT_MS,
      protocols: ['mistral'],
      serviceProtocols: () => ['mistral'],
      needsCredentials: true,
      billingOfVariable: (name) => (name === 'MISTRAL_API_KEY' ? 'key' : null),
      login: login(values.VIBE_CONFIG_PATH ?? values.HOST_VIBE_DIR ?? ownDir),
      launch: (request, context) => launch(request, context, values.VIBE_MAX_TURNS),
    };
  },
};
