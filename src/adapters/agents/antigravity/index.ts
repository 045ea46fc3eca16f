import { join } from 'node:path';
import { SANDBOX_WORKSPACE } from '../../../contract/index.js';
import { variable } from '../../../platform/config/index.js';
import type { AgentType, LaunchContext } from '../adapter.js';
import { lineDriver } from '../driver.js';
import { nearestEffort } from '../effort.js';
import type { Launch, LaunchRequest } from '../types.js';
import { antigravityLogin, FILE_LOGIN_ENV } from './login.js';
import { antigravityParser } from './parser.js';

const variables = {
  ANTIGRAVITY_TIMEOUT_MS: variable.milliseconds('How long Antigravity may run.', 86_400_000),
  ANTIGRAVITY_CONFIG_PATH: variable.path("The folder with Antigravity's login; `~/.gemini` if unset."),
  HOST_ANTIGRAVITY_DIR: variable.path('Used when `ANTIGRAVITY_CONFIG_PATH` is not set.'),
};

const EFFORTS = ['low', 'medium', 'high'];
const DEFAULT_MODEL = 'antigravity-gemini-3.7-flash-medium';
/** Older models are known to the CLI only by their display names. */
const DISPLAY_NAMES = new Map([
  ['gemini-3.1-pro-low', 'Gemini 3.1 Pro (Low)'],
  ['gemini-3.1-pro-high', 'Gemini 3.1 Pro (High)'],
]);

/** The reasoning level is part of a Flash model's name. */
function cliModel({ model, effort }: Pick<LaunchRequest, 'model' | 'effort'>): string {
  const name = (model ?? '').replace(/^antigravity[-:]/, '');
  const level = nearestEffort(effort, EFFORTS);
  return DISPLAY_NAMES.get(name) ?? (level ? name.replace(/(?<=-flash-)(low|medium|high)$/, level) : name);
}

function launch(request: LaunchRequest, context: LaunchContext, timeoutMs: number): Launch {
  const model = cliModel(request);
  const resumeId = request.session?.resumeId;
  // Its own limit is five minutes; ours must come first, so that the work is published as interrupted.
  const printTimeout = `${Math.ceil(timeoutMs / 1000) + 60}s`;
  const argv = [
    ['agy', '--dangerously-skip-permissions', '--output-format', 'stream-json', '--print-timeout', printTimeout],
    // Without it, a headless run works in its own scratch folder, and reports success.
    ['--add-dir', SANDBOX_WORKSPACE],
    model ? ['--model', model] : [],
    resumeId ? ['--conversation', resumeId, '--disable-slash-commands'] : [],
  ].flat();
  const env = { ANTIGRAVITY_CLI: '1', ANTIGRAVITY_CLI_TRUST_WORKSPACE: 'true', ...FILE_LOGIN_ENV, ...context.env };
  const settings = { enableTelemetry: false, ...(context.env.GEMINI_API_KEY && { modelProvider: 'gemini' }) };
  return {
    command: { argv, env },
    homeFiles: { '.gemini/antigravity-cli/settings.json': JSON.stringify(settings) },
    driver: lineDriver(request.prompt, antigravityParser(model, context.env.TZ)),
  };
}

export const antigravity: AgentType = {
  name: 'antigravity',
  variables,
  configure(environment) {
    const values = environment.read(variables);
    const hostDir = values.ANTIGRAVITY_CONFIG_PATH ?? values.HOST_ANTIGRAVITY_DIR ?? join(environment.home, '.gemini');
    return {
      cli: {
        title: 'Antigravity',
        program: 'agy',
        installCommand: 'curl -fsSL https://antigravity.google/cli/install.sh | bash',
      },
      models: {
        [DEFAULT_MODEL]: 'flash',
        'antigravity-gemini-3.7-flash-high': 'flash-high',
        'antigravity-gemini-3.7-flash-low': 'flash-low',
      },
      defaultModel: DEFAULT_MODEL,
      billedModel: (model) => cliModel({ model, effort: null }),
      efforts: EFFORTS,
      hosts: [
        'generativelanguage.googleapis.com',
        'cloudcode-pa.googleapis.com',
        'daily-cloudcode-pa.googleapis.com',
        'oauth2.googleapis.com',
      ],
      sessionPaths: ['.gemini/antigravity-cli/conversations', '.gemini/antigravity-cli/brain'],
      timeoutMs: values.ANTIGRAVITY_TIMEOUT_MS,
      protocols: [],
      serviceProtocols: () => [],
      needsCredentials: true,
      billingOfVariable: (name) => (name === 'GEMINI_API_KEY' ? 'key' : null),
      login: antigravityLogin(hostDir),
      launch: (request, context) => launch(request, context, values.ANTIGRAVITY_TIMEOUT_MS),
    };
  },
};
