import type { Environment, Variables } from '../../platform/config/index.js';
import { acp } from './acp/index.js';
import type { AgentAdapter } from './adapter.js';
import { antigravity } from './antigravity/index.js';
import { claude } from './claude/index.js';
import { codex } from './codex/index.js';
import { command } from './command/index.js';
import { copilot } from './copilot/index.js';
import { gemini } from './gemini/index.js';
import { opencode } from './opencode/index.js';
import { providerVariables } from './providers.js';
import { qwen } from './qwen/index.js';
import { vibe } from './vibe/index.js';

/** In the order in which an installed one becomes the default agent. */
const agentTypes = [claude, codex, opencode, antigravity, vibe, gemini, qwen, copilot, command, acp];

export const agentVariables: Variables = Object.assign(
  {},
  providerVariables,
  ...agentTypes.map((type) => type.variables),
);

export type Adapters = ReadonlyMap<string, AgentAdapter>;

/** By type name. Throws `invalid_config` for a wrong variable. */
export function configureAdapters(environment: Environment): Adapters {
  return new Map(agentTypes.map((type) => [type.name, type.configure(environment)]));
}
