import { PullwrightError, SANDBOX_WORKSPACE } from '../../../contract/index.js';
import type { McpServer } from '../types.js';

/** The workspace and its ancestors. The one in the home is the user's configuration, which a flag switches off. */
export const PROJECT_CONFIGS = [SANDBOX_WORKSPACE, '/home', ''].map((folder) => `${folder}/.codex/config.toml`);

/** JSON's strings, numbers and arrays are TOML's too. */
const inlineTable = (fields: object) =>
  `{${Object.entries(fields).map(([key, value]) => `${key}=${JSON.stringify(value)}`)}}`;

/** All the configuration of a run with an extension profile, which reads no file. */
export function profileOverrides(provider: object, servers: McpServer[], accountEnv: Record<string, string>): string[] {
  if ('base_url' in provider && provider.base_url === accountEnv.OPENAI_BASE_URL) {
    throw new PullwrightError(
      'invalid_config',
      "With an extension profile, the agent's OPENAI_BASE_URL would show in Codex's arguments; give the agent a provider URL instead.",
    );
  }
  const settingsOf = (server: McpServer) =>
    'url' in server
      ? { url: server.url, bearer_token_env_var: server.tokenVariable }
      : { command: server.command, args: server.args, env_vars: server.variables };
  return [
    'model_provider="pullwright"',
    `model_providers.pullwright=${inlineTable(provider)}`,
    ...servers.map((server) => `mcp_servers.${server.name}=${inlineTable({ ...settingsOf(server), required: true })}`),
  ];
}
