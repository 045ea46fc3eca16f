import { join } from 'node:path';
import { stringify } from 'smol-toml';
import { SANDBOX_WORKSPACE } from '../../../contract/index.js';
import { type ValuesOf, variable } from '../../../platform/config/index.js';
import type { AgentType, LaunchContext } from '../adapter.js';
import { lineDriver } from '../driver.js';
import { nearestEffort } from '../effort.js';
import type { Launch, LaunchRequest } from '../types.js';
import { codexLogin } from './login.js';
import { codexParser, USAGE_LOG_FILTER } from './parser.js';
import { PROJECT_CONFIGS, profileOverrides } from './profile.js';

const variables = {
  CODEX_TIMEOUT_MS: variable.milliseconds('How long Codex may run.', 86_400_000),
  CODEX_CONFIG_PATH: variable.path("The folder with Codex's login; `~/.codex` if unset."),
  HOST_CODEX_DIR: variable.path('Used when `CODEX_CONFIG_PATH` is not set.'),
  CODEX_STREAM_TRANSPORT: variable.choice(
    'How Codex streams when it talks to OpenAI itself; through the model gateway it is always `sse`. `inherit` keeps the provider of your `config.toml`.',
    ['websocket', 'sse', 'inherit'],
    'websocket',
  ),
  CODEX_STREAM_IDLE_TIMEOUT_MS: variable.milliseconds('How long Codex waits on a quiet stream.', 1_800_000),
  CODEX_STREAM_MAX_RETRIES: variable.integer('How often Codex reconnects a stream.', 5, 0, 100),
};
type Values = ValuesOf<typeof variables>;

const EFFORTS = ['low', 'medium', 'high', 'xhigh', 'max'];
const KEY_VARIABLES = ['CODEX_API_KEY', 'OPENAI_API_KEY'];
const TOKEN_VARIABLE = 'PROPR_MODEL_TOKEN';

const OVERRIDES = [
  'features.multi_agent=false',
  'agents.enabled=false',
  // The repository's AGENTS.md comes with its other instructions, and uncut.
  'project_doc_max_bytes=0',
  'analytics.enabled=false',
  'check_for_update_on_startup=false',
  'cli_auth_credentials_store="file"',
];

/** `apps` would hand the agent the connectors of a ChatGPT account. */
const DISABLED_FEATURES = ['plugins', 'apps', 'unbounded_connection_retries'];

/** Null leaves the provider to the user's own configuration. */
function providerOf({ endpoints: [endpoint], mcpServers }: LaunchRequest, { env }: LaunchContext, values: Values) {
  if (endpoint) return { name: 'Pullwright', base_url: endpoint.baseUrl, env_key: TOKEN_VARIABLE };
  if (values.CODEX_STREAM_TRANSPORT === 'inherit' && !mcpServers) return null;
  const keyVariable = KEY_VARIABLES.find((name) => env[name]);
  return {
    name: 'OpenAI',
    supports_websockets: values.CODEX_STREAM_TRANSPORT === 'websocket',
    ...(keyVariable ? { env_key: keyVariable } : { requires_openai_auth: true }),
    ...(env.OPENAI_BASE_URL && { base_url: env.OPENAI_BASE_URL }),
  };
}

function providerSettings(provider: object, values: Values) {
  return {
    ...provider,
    wire_api: 'responses',
    stream_idle_timeout_ms: values.CODEX_STREAM_IDLE_TIMEOUT_MS,
    stream_max_retries: values.CODEX_STREAM_MAX_RETRIES,
  };
}

/** A file, since the address may be one of the account's variables, which stay out of arguments. */
function configFile(provider: object, values: Values): string {
  return stringify({
    model_provider: 'pullwright',
    model_providers: { pullwright: providerSettings(provider, values) },
  });
}

function launch(request: LaunchRequest, context: LaunchContext, values: Values): Launch {
  const { model, session, mcpServers } = request;
  const [endpoint] = request.endpoints;
  const effort = nearestEffort(request.effort, EFFORTS);
  const provider = providerOf(request, context, values);
  const hiddenFromShell = context.env.RUST_LOG ? [TOKEN_VARIABLE] : [TOKEN_VARIABLE, 'RUST_LOG'];
  hiddenFromShell.push(...new Set(mcpServers?.flatMap((server) => ('url' in server ? server.tokenVariable : []))));
  const overrides = [...OVERRIDES, `shell_environment_policy.exclude=${JSON.stringify(hiddenFromShell)}`];
  if (effort) overrides.push(`model_reasoning_effort="${effort}"`);
  if (mcpServers && provider)
    overrides.push(...profileOverrides(providerSettings(provider, values), mcpServers, context.env));
  const argv = [
    ['codex', 'exec'],
    // A shell snapshot would write a stdio server's secrets to a file in the home.
    mcpServers ? ['--ignore-user-config', '--disable', 'shell_snapshot'] : [],
    session ? [] : ['--ephemeral'],
    ['--json', '--dangerously-bypass-approvals-and-sandbox'],
    overrides.flatMap((override) => ['--config', override]),
    DISABLED_FEATURES.flatMap((feature) => ['--disable', feature]),
    ['--skip-git-repo-check', '--cd', SANDBOX_WORKSPACE],
    model ? ['--model', model] : [],
    session?.resumeId ? ['resume', session.resumeId] : [],
    ['-'],
  ].flat();
  const env = endpoint
    ? { ...context.env, [TOKEN_VARIABLE]: endpoint.token }
    : { ...context.env, RUST_LOG: `${context.env.RUST_LOG || 'error'},${USAGE_LOG_FILTER}` };
  return {
    command: { argv, env },
    refusedFiles: mcpServers && PROJECT_CONFIGS,
    homeFiles: provider && !mcpServers ? { '.codex/config.toml': configFile(provider, values) } : {},
    driver: lineDriver(request.prompt, codexParser(model, context.env.TZ)),
  };
}

export const codex: AgentType = {
  name: 'codex',
  variables,
  configure(environment) {
    const values = environment.read(variables);
    const inherits = values.CODEX_STREAM_TRANSPORT === 'inherit';
    const ownDir = environment.raw.CODEX_HOME || join(environment.home, '.codex');
    return {
      cli: { title: 'Codex', program: 'codex', installCommand: 'npm install -g @openai/codex' },
      models: { 'gpt-6.1-sol': 'sol', 'gpt-6-astra': 'astra', 'gpt-6-luna': 'luna', 'gpt-5.5': 'gpt55' },
      // The CLI's own default is newer than the price table, and would be counted at a cautious price.
      defaultModel: 'gpt-6.1-sol',
      efforts: EFFORTS,
      hosts: ['api.openai.com', 'auth.openai.com', 'chatgpt.com'],
      instructionsFile: '.codex/AGENTS.md',
      takesExtensions: true,
      sessionPaths: ['.codex/sessions'],
      timeoutMs: values.CODEX_TIMEOUT_MS,
      protocols: ['openai'],
      serviceProtocols: () => (inherits ? [] : ['openai']),
      needsCredentials: !inherits,
      billingOfVariable: (name) => (KEY_VARIABLES.includes(name) ? 'key' : null),
      keepsVariableKeys: inherits,
      login: codexLogin(values.CODEX_CONFIG_PATH ?? values.HOST_CODEX_DIR ?? ownDir, inherits),
      launch: (request, context) => launch(request, context, values),
    };
  },
};
