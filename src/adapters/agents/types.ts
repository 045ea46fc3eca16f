import type { AgentEvent } from '../../contract/index.js';
import type { ModelEndpoint } from '../gateway/index.js';
import type { SandboxCommand } from '../sandboxes/index.js';
import type { AgentDriver } from './driver.js';

/** Names variables, and holds none of their values. */
export type McpServer =
  | { name: string; url: string; tokenVariable: string }
  | { name: string; command: string; args: string[]; variables: string[] };

export interface LaunchRequest {
  prompt: string;
  model: string | null;
  effort: string | null;
  /** The gateway's side of the account's upstreams; empty when the CLI uses its own login. */
  endpoints: ModelEndpoint[];
  /** Of a run with an extension profile: the only MCP servers that it may see. */
  mcpServers?: McpServer[];
  /** Keep the CLI's session in its home, and continue `resumeId` if given. Ignored by CLIs that cannot. */
  session?: { resumeId: string | null };
}

export interface Launch {
  command: Omit<SandboxCommand, 'stdin'>;
  /** To be written first, by path relative to the sandbox's home. */
  homeFiles: Record<string, string>;
  /** Paths in the sandbox that must not exist after setup, because the CLI cannot be told to ignore them. */
  refusedFiles?: string[];
  /** Variables that the CLI would misread. Only the Bash commands that it runs get them. */
  shellOnlyVariables?: string[];
  driver: AgentDriver;
  /** For a CLI that is silent while it works: a changed value counts as activity, and the events are new ones. */
  pollTranscript?(): Promise<{ version: string; events: AgentEvent[] }>;
}
