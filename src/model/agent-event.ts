/** Token counts of one or more model calls. `inputTokens` leaves out those read from or written to a cache. */
export interface TokenCounts {
  inputTokens: number;
  outputTokens: number;
  cacheReadTokens: number;
  cacheWriteTokens: number;
}

/** `transient` covers 5xx, overload, resets and timeouts; a 429 is a `limit` event instead. */
export type AgentErrorCause = 'transient' | 'credentials' | 'max_turns' | 'other';

/** What every agent's output is turned into. */
export type AgentEvent =
  | { type: 'session'; sessionId: string; model?: string }
  | { type: 'text'; text: string }
  | { type: 'tool_start'; id: string; name: string; input: string }
  | { type: 'tool_end'; id: string; name: string; input: string; output: string; failed: boolean }
  /** Counts are additions: summing a run's events gives its total. */
  | { type: 'usage'; model?: string; tokens: TokenCounts }
  | { type: 'limit'; message: string; resetsAt: number | null }
  /** One that is not fatal, such as a reconnect notice, is only shown. */
  | { type: 'error'; message: string; cause: AgentErrorCause; fatal: boolean }
  | { type: 'result'; succeeded: boolean; summary: string };
