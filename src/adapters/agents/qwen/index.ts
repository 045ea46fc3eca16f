import { SANDBOX_WORKSPACE } from '../../../contract/index.js';
import { variable } from '../../../platform/config/index.js';
import { acpDriver } from '../acp/index.js';
import type { AgentType, LaunchContext } from '../adapter.js';
import { sdkVariables, serviceUpstreams } from '../providers.js';
import type { Launch, LaunchRequest } from '../types.js';

const TITLE = 'Qwen Code';
const PEER = { title: TITLE, hidesCutAnswers: true, outputNoise: /\nProcess Group PGID: \d+$/ };
const OWN_MODEL = 'qwen3-coder-plus';
const OPENAI_DEFAULT = 'gpt-5.5';

const variables = {
  QWEN_TIMEOUT_MS: variable.milliseconds('How long Qwen Code may run.', 86_400_000),
};

const DEFAULT_ENV = { QWEN_CODE_NO_RELAUNCH: 'true', QWEN_CODE_DISABLE_PRECONNECT: '1' };

const SETTINGS = {
  general: { enableAutoUpdate: false, gitCoAuthor: false },
  privacy: { usageStatisticsEnabled: false },
  security: { auth: { selectedType: 'openai' }, folderTrust: { enabled: true } },
  // Its home does not outlive the task, so memories would be paid for and never read.
  memory: { enableManagedAutoMemory: false, enableManagedAutoDream: false },
};

function launch({ prompt, model, endpoints, session }: LaunchRequest, context: LaunchContext, usual: string): Launch {
  const OPENAI_MODEL = model ?? context.env.OPENAI_MODEL ?? usual;
  // Without parameters of ours it sends `max_tokens`, which OpenAI's reasoning models refuse.
  const limits = /^(gpt-([5-9]|\d\d)|o\d)/.test(OPENAI_MODEL) && {
    model: { generationConfig: { samplingParams: {} } },
  };
  return {
    command: {
      argv: ['qwen', '--acp'],
      env: { ...DEFAULT_ENV, ...context.env, OPENAI_MODEL, ...sdkVariables(endpoints) },
    },
    homeFiles: {
      '.qwen/settings.json': JSON.stringify({ ...SETTINGS, ...limits }),
      // Trust would let the repository's settings run hooks and MCP servers, and choose another provider.
      '.qwen/trustedFolders.json': JSON.stringify({ [SANDBOX_WORKSPACE]: 'DO_NOT_TRUST' }),
    },
    // It ignores NO_PROXY, and would ask the egress proxy for the model gateway.
    shellOnlyVariables: ['HTTPS_PROXY', 'https_proxy', 'HTTP_PROXY', 'http_proxy'],
    driver: acpDriver(PEER, { prompt, resumeId: session?.resumeId ?? null }, context.env.TZ),
  };
}

export const qwen: AgentType = {
  name: 'qwen',
  variables,
  configure(environment) {
    // The service's key is OpenAI's unless its address is Alibaba's, and only there is Qwen's own model served.
    const usual = serviceUpstreams(environment).openai.baseUrl.includes('.aliyuncs.com') ? OWN_MODEL : OPENAI_DEFAULT;
    return {
      cli: { title: TITLE, program: 'qwen', installCommand: 'npm install -g @qwen-code/qwen-code' },
      models: {},
      defaultModel: null,
      efforts: [],
      hosts: [],
      instructionsFile: '.qwen/QWEN.md',
      // Even without trust, it rewrites the settings there in its newest format.
      pluginFolders: ['.qwen'],
      sessionPaths: ['.qwen/projects'],
      timeoutMs: environment.read(variables).QWEN_TIMEOUT_MS,
      protocols: ['openai'],
      serviceProtocols: () => ['openai'],
      needsCredentials: true,
      billingOfVariable: (name) => (name === 'OPENAI_API_KEY' ? 'key' : null),
      login: null,
      launch: (request, context) => launch(request, context, usual),
    };
  },
};
