import type { Todo } from './task.js';

/** Token counts of one or more model calls. `inputTokens` leaves out those read from or written to a cache. */
export interface TokenCounts {
  inputTokens: number;
  outputTokens: number;
  cacheReadTokens: number;
  cacheWriteTokens: number;
  /** The part of `cacheWriteTokens` that is kept for an hour, at a higher rate. */
  cacheWrite1hTokens?: number;
  /** Parts of `inputTokens` and `outputTokens`. */
  audioInputTokens?: number;
  audioOutputTokens?: number;
  /** Calls of the provider's own tools, which have a fee each. */
  webSearches?: number;
  fileSearches?: number;
  /** Images that the provider's tool made, and containers that it ran code in. It does not report their cost. */
  unpricedToolUses?: number;
}

export const NO_TOKENS: TokenCounts = { inputTokens: 0, outputTokens: 0, cacheReadTokens: 0, cacheWriteTokens: 0 };

/** Count by count. An optional count that comes to 0 is left out. */
export function combineCounts(
  a: TokenCounts,
  b: TokenCounts,
  operation: (a: number, b: number) => number,
): TokenCounts {
  const combined = { ...NO_TOKENS };
  for (const name of Object.keys({ ...a, ...b }) as (keyof TokenCounts)[]) {
    const count = operation(a[name] ?? 0, b[name] ?? 0);
    if (count > 0) combined[name] = count;
  }
  return combined;
}

/** `transient` covers 5xx, overload, resets and timeouts; a 429 is a `limit` event instead. No wait mends `credit`. */
export type AgentErrorCause = 'transient' | 'credentials' | 'credit' | 'max_turns' | 'other';

/** What every agent's output is turned into. */
export type AgentEvent =
  | { type: 'session'; sessionId: string; model?: string }
  | { type: 'text'; text: string }
  | { type: 'tool_start'; id: string; name: string; input: string }
  | { type: 'tool_end'; id: string; name: string; input: string; output: string; failed: boolean }
  /** The whole list, each time that it changes. */
  | { type: 'todos'; todos: Todo[] }
  /** Counts are additions: summing a run's events gives its total. */
  | { type: 'usage'; model?: string; tokens: TokenCounts }
  | { type: 'limit'; message: string; resetsAt: number | null }
  /** One that is not fatal, such as a reconnect notice, is only shown. */
  | { type: 'error'; message: string; cause: AgentErrorCause; fatal: boolean }
  | { type: 'result'; succeeded: boolean; summary: string };
