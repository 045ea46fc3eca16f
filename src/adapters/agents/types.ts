import type { AgentEvent } from '../../contract/index.js';
import type { ModelEndpoint } from '../gateway/index.js';
import type { Exit, SandboxCommand } from '../sandboxes/index.js';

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

/** Stateful: one for each launch. */
export interface OutputParser {
  /** One line, without its end. A line past the size limit arrives cut. */
  stdout(line: string): AgentEvent[];
  stderr(line: string): AgentEvent[];
  /** The CLI has given its last answer, and waits only for its background jobs. */
  isIdle?(): boolean;
  /** After the sandbox is closed. Over a whole run there is exactly one `result` event. */
  end(exit: Exit): Promise<AgentEvent[]>;
}

export interface Launch {
  command: SandboxCommand;
  /** To be written first, by path relative to the sandbox's home. */
  homeFiles: Record<string, string>;
  /** Paths in the sandbox that must not exist after setup, because the CLI cannot be told to ignore them. */
  refusedFiles?: string[];
  parser: OutputParser;
  /** For a CLI that is silent while it works: a changed value counts as activity, and the events are new ones. */
  pollTranscript?(): Promise<{ version: string; events: AgentEvent[] }>;
}
