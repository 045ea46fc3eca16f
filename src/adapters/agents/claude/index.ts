import { join } from 'node:path';
import type { Billing } from '../../../contract/index.js';
import { variable } from '../../../platform/config/index.js';
import type { AgentType, LaunchContext } from '../adapter.js';
import { lineDriver } from '../driver.js';
import { nearestEffort } from '../effort.js';
import { sdkVariables } from '../providers.js';
import type { Launch, LaunchRequest, McpServer } from '../types.js';
import { claudeLogin } from './login.js';
import { claudeParser } from './parser.js';

const variables = {
  CLAUDE_TIMEOUT_MS: variable.milliseconds('How long Claude Code may run.', 86_400_000),
  CLAUDE_MAX_TURNS: variable.integer('How many turns Claude Code may take.', 1000, 1),
  CLAUDE_CONFIG_PATH: variable.path("The folder with Claude Code's login; `~/.claude` if unset."),
  HOST_CLAUDE_DIR: variable.path('Used when `CLAUDE_CONFIG_PATH` is not set.'),
  CLAUDE_CODE_OAUTH_TOKEN: variable.secret('A token from `claude setup-token`; it stays in the model gateway.'),
};

const EFFORTS = ['low', 'medium', 'high', 'xhigh', 'max'];

/** It takes a model that it does not know to have 1,000,000 tokens of context, and would never compact in time. */
const OTHER_MODELS_CONTEXT_TOKENS = 128_000;
const OWN_MODEL = /claude|^(opus|sonnet|haiku|fable|default|best)/i;

const OWN_CREDENTIALS = new Map<string, Billing>([
  ['ANTHROPIC_API_KEY', 'key'],
  ['ANTHROPIC_AUTH_TOKEN', 'key'],
  ['CLAUDE_CODE_USE_BEDROCK', 'key'],
  ['CLAUDE_CODE_USE_VERTEX', 'key'],
  ['CLAUDE_CODE_USE_FOUNDRY', 'key'],
  ['CLAUDE_CODE_OAUTH_TOKEN', 'subscription'],
]);

/** Claude Code expands the variable itself, and starts a stdio server with its own environment. */
function mcpConfig(servers: McpServer[]): string {
  const entryOf = (server: McpServer) =>
    'url' in server
      ? { type: 'http', url: server.url, headers: { Authorization: `Bearer \${${server.tokenVariable}}` } }
      : { type: 'stdio', command: server.command, args: server.args };
  return JSON.stringify({ mcpServers: Object.fromEntries(servers.map((server) => [server.name, entryOf(server)])) });
}

function launch(request: LaunchRequest, context: LaunchContext, maxTurns: number): Launch {
  const { model, session, mcpServers } = request;
  const effort = nearestEffort(request.effort, EFFORTS);
  const argv = [
    ['claude', '-p', '-'],
    session ? [] : ['--no-session-persistence'],
    session?.resumeId ? ['--resume', session.resumeId] : [],
    model ? ['--model', model] : [],
    effort ? ['--effort', effort] : [],
    ['--max-turns', String(maxTurns), '--output-format', 'stream-json', '--verbose', '--dangerously-skip-permissions'],
    mcpServers ? ['--mcp-config', mcpConfig(mcpServers)] : [],
    ['--include-partial-messages', '--strict-mcp-config', '--setting-sources', 'user'],
  ].flat();
  // A profile lists few tools, and a search for them would cost a turn.
  const env = {
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    // Without this, a run that has no terminal keeps no to-do list.
    CLAUDE_CODE_ENABLE_TODO_TOOLS: '1',
    ...(mcpServers && { ENABLE_TOOL_SEARCH: 'false' }),
    ...(model && !OWN_MODEL.test(model) && { CLAUDE_CODE_MAX_CONTEXT_TOKENS: String(OTHER_MODELS_CONTEXT_TOKENS) }),
    ...context.env,
    ...sdkVariables(request.endpoints),
  };
  return {
    command: { argv, env },
    homeFiles: {},
    driver: lineDriver(request.prompt, claudeParser(context.env.TZ)),
  };
}

export const claude: AgentType = {
  name: 'claude',
  variables,
  configure(environment) {
    const values = environment.read(variables);
    const ownDir = environment.raw.CLAUDE_CONFIG_DIR || join(environment.home, '.claude');
    return {
      cli: {
        title: 'Claude Code',
        program: 'claude',
        installCommand: 'npm install -g --allow-scripts=@anthropic-ai/claude-code @anthropic-ai/claude-code',
      },
      models: {
        'claude-opus-5-5': 'opus',
        'claude-sonnet-5-5': 'sonnet',
        'claude-haiku-5-5': 'haiku',
        'claude-fable-5-1': 'fable',
      },
      // The CLI's own default is newer than the price table, and would be counted at a cautious price.
      defaultModel: 'claude-opus-5-5',
      efforts: EFFORTS,
      hosts: ['api.anthropic.com', 'console.anthropic.com', 'platform.claude.com'],
      instructionsFile: '.claude/CLAUDE.md',
      takesExtensions: true,
      sessionPaths: ['.claude/projects'],
      timeoutMs: values.CLAUDE_TIMEOUT_MS,
      protocols: ['anthropic'],
      serviceProtocols: () => ['anthropic'],
      subscriptionToken: values.CLAUDE_CODE_OAUTH_TOKEN,
      needsCredentials: true,
      billingOfVariable: (name) => OWN_CREDENTIALS.get(name) ?? null,
      login: claudeLogin(values.CLAUDE_CONFIG_PATH ?? values.HOST_CLAUDE_DIR ?? ownDir),
      launch: (request, context) => launch(request, context, values.CLAUDE_MAX_TURNS),
    };
  },
};
