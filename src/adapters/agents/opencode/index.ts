import { join, resolve } from 'node:path';
import { SANDBOX_HOME } from '../../../contract/index.js';
import { variable } from '../../../platform/config/index.js';
import type { AgentType, LaunchContext } from '../adapter.js';
import { lineDriver } from '../driver.js';
import { nearestEffort } from '../effort.js';
import type { Launch, LaunchRequest } from '../types.js';
import { DATA_HOME, opencodeLogin } from './login.js';
import { gatewayConfig, isFreeModel, nativeModel, PROTOCOLS, TOKEN_VARIABLE, usualModel } from './models.js';
import { opencodeParser } from './parser.js';

const variables = {
  OPENCODE_TIMEOUT_MS: variable.milliseconds('How long OpenCode may run.', 86_400_000),
  OPENCODE_CONFIG_PATH: variable.path("The folder with OpenCode's configuration; `~/.config/opencode` if unset."),
  HOST_OPENCODE_XDG_DIR: variable.path('Used when `OPENCODE_CONFIG_PATH` is not set.'),
  HOST_OPENCODE_DATA_DIR: variable.path("The folder with OpenCode's `auth.json`; `~/.local/share/opencode` if unset."),
};

const EFFORTS = ['minimal', 'low', 'medium', 'high', 'xhigh', 'max'];

const DEFAULT_ENV = {
  XDG_CONFIG_HOME: `${SANDBOX_HOME}/.config`,
  XDG_DATA_HOME: `${SANDBOX_HOME}/${DATA_HOME}`,
  OPENCODE_CONFIG_DIR: `${SANDBOX_HOME}/.config/opencode`,
  OPENCODE_DISABLE_PROJECT_CONFIG: '1',
  OPENCODE_DISABLE_AUTOUPDATE: '1',
  OPENCODE_DISABLE_MODELS_FETCH: '1',
  OPENCODE_DISABLE_LSP_DOWNLOAD: '1',
};

const KEY_PREFIXES = new Map([
  ['google', 'GOOGLE|GEMINI'],
  ['amazon', 'AWS'],
]);

/** Providers' keys are named after them; a key for something else must not displace the login. */
function isProviderKey(name: string, model: string | null): boolean {
  const vendor = model && /^[a-z\d]+/i.exec(nativeModel(model).provider)?.[0];
  const prefix = vendor ? (KEY_PREFIXES.get(vendor) ?? vendor) : 'ANTHROPIC|OPENAI|MISTRAL|OPENROUTER|OPENCODE|GEMINI';
  return new RegExp(`^(${prefix})\\w*_(KEY|TOKEN)`, 'i').test(name);
}

function launch(request: LaunchRequest, context: LaunchContext): Launch {
  const { endpoints, session } = request;
  const model = request.model ? nativeModel(request.model) : usualModel(endpoints);
  const effort = nearestEffort(request.effort, EFFORTS);
  const argv = [
    ['opencode', 'run', '--format', 'json', '--auto', '--title', 'Pullwright', '--print-logs', '--log-level', 'ERROR'],
    model ? ['--model', `${model.provider}/${model.name}`] : [],
    effort ? ['--variant', effort] : [],
    session?.resumeId ? ['--session', session.resumeId] : [],
  ].flat();
  const config = { share: 'disabled', snapshot: false };
  const [endpoint] = endpoints;
  const gatewayEnv = endpoint &&
    model && {
      [TOKEN_VARIABLE]: endpoint.token,
      OPENCODE_DISABLE_DEFAULT_PLUGINS: '1',
      OPENCODE_CONFIG_CONTENT: JSON.stringify({ ...config, ...gatewayConfig(model, endpoints, context.ownProvider) }),
    };
  const env = { ...DEFAULT_ENV, OPENCODE_CONFIG_CONTENT: JSON.stringify(config), ...context.env, ...gatewayEnv };
  return {
    command: { argv, env },
    // Keeps it from fetching its plugin kit; the variable for that would take the agent's own npm offline too.
    homeFiles: { '.config/opencode/.npmrc': 'offline=true\n' },
    driver: lineDriver(request.prompt, opencodeParser(model?.name ?? '', context.env.TZ)),
  };
}

export const opencode: AgentType = {
  name: 'opencode',
  variables,
  configure(environment) {
    const values = environment.read(variables);
    const { raw, home } = environment;
    const ownDir = join(raw.XDG_CONFIG_HOME || join(home, '.config'), 'opencode');
    const dataDirOf = (dir: string) => {
      if (dir.startsWith(join(environment.dataDir, 'agent-credentials'))) return undefined;
      if (values.HOST_OPENCODE_DATA_DIR) return values.HOST_OPENCODE_DATA_DIR;
      if (resolve(dir) === ownDir) return join(raw.XDG_DATA_HOME || join(home, DATA_HOME), 'opencode');
      return resolve(dir).endsWith('/.config/opencode') ? resolve(dir, '../..', DATA_HOME, 'opencode') : undefined;
    };
    return {
      cli: {
        title: 'OpenCode',
        program: 'opencode',
        installCommand: 'npm install -g --allow-scripts=opencode-ai opencode-ai',
      },
      models: {
        'opencode-big-pickle': 'big-pickle',
        'opencode-deepseek-v4.1-flash-free': 'deepseek',
        'opencode-glm-5.3-flash-free': 'glm',
        'opencode-nemotron-3-ultra-free': 'nemotron',
      },
      defaultModel: null,
      billedModel: (model) => nativeModel(model).name,
      isFreeModel,
      efforts: EFFORTS,
      hosts: [
        'opencode.ai',
        'models.dev',
        'api.anthropic.com',
        'api.openai.com',
        'auth.openai.com',
        'chatgpt.com',
        'openrouter.ai',
        'generativelanguage.googleapis.com',
      ],
      instructionsFile: '.config/opencode/AGENTS.md',
      skillFolders: ['.claude/skills', '.agents/skills'],
      pluginFolders: ['.opencode/plugin', '.opencode/plugins'],
      sessionPaths: ['db', 'db-wal'].map((extension) => `${DATA_HOME}/opencode/opencode.${extension}`),
      timeoutMs: values.OPENCODE_TIMEOUT_MS,
      protocols: PROTOCOLS,
      serviceProtocols: (model) => PROTOCOLS.filter((protocol) => !model || nativeModel(model).provider === protocol),
      needsCredentials: false,
      billingOfVariable: (name, model) => (isProviderKey(name, model) ? 'key' : null),
      login: opencodeLogin(values.OPENCODE_CONFIG_PATH ?? values.HOST_OPENCODE_XDG_DIR ?? ownDir, dataDirOf),
      launch,
    };
  },
};
