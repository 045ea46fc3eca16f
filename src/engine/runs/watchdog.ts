import { createHash } from 'node:crypto';
import type { ModelActivity } from '../../adapters/gateway/index.js';
import type { AgentEvent, InterruptReason } from '../../contract/index.js';

/** 0 disables a rule. */
export interface Thresholds {
  stallMs: number;
  toolStallMs: number;
  whitespace: number;
  loop: number;
}

export interface Trip {
  reason: InterruptReason;
  rule: 'inactivity' | 'tool_inactivity' | 'degenerate_output' | 'looping';
  threshold: number;
  secondsSilent?: number;
  count?: number;
  message: string;
}

const MAX_OPEN_TOOLS = 1000;

/** Decides, from what a run shows of itself, whether it has stopped getting anywhere. Holds no timer. */
export class Watchdog {
  private lastActivity: number;
  private readonly openTools = new Set<string>();
  /** The model asked for a tool and has not been called since. Some CLIs print nothing of that. */
  private toolRequested = false;
  /** The CLI and the gateway may both show the same text, so each has its own count. */
  private readonly blanks = { cli: 0, gateway: 0 };
  private repeated = { call: '', count: 0 };
  private tripped: Trip | null = null;

  constructor(
    private readonly thresholds: Thresholds,
    private readonly now: () => number,
  ) {
    this.lastActivity = now();
  }

  /** Any output, however partial. */
  activity(): void {
    this.lastActivity = this.now();
  }

  /** What the CLI reported; its output has already counted as activity. */
  event(event: AgentEvent): void {
    if (event.type === 'text') this.text('cli', event.text);
    if (event.type !== 'tool_start' && event.type !== 'tool_end') return;
    this.blanks.cli = 0;
    if (event.type === 'tool_end') this.toolEnded(event);
    else if (this.openTools.size < MAX_OPEN_TOOLS) this.openTools.add(event.id);
  }

  model(activity: ModelActivity): void {
    if (activity.type === 'refused') return;
    this.activity();
    if (activity.type === 'text') this.text('gateway', activity.text);
    if (activity.type === 'tool_requested') {
      this.toolRequested = true;
      this.blanks.gateway = 0;
    }
  }

  /** The CLI calls the model again only when its tools are done. */
  modelCalled(): void {
    if (this.toolRequested) this.activity();
    this.toolRequested = false;
  }

  /** The first rule that was broken; it stays so. */
  check(): Trip | null {
    this.tripped ??= this.silence();
    return this.tripped;
  }

  private text(source: 'cli' | 'gateway', text: string): void {
    if (text === '') return;
    if (/\S/.test(text)) {
      this.blanks[source] = 0;
      if (this.openTools.size > 0) this.openTools.clear();
      // A CLI may print an answer's text after the gateway has seen the tool call that follows it.
      if (source === 'gateway') this.toolRequested = false;
      return;
    }
    const count = ++this.blanks[source];
    if (count !== this.thresholds.whitespace) return;
    const message = `The agent wrote only whitespace ${count} times in a row (agent_degenerate_output_limit), and was stopped.`;
    this.tripped ??= { reason: 'degenerate_output', rule: 'degenerate_output', threshold: count, count, message };
  }

  private toolEnded({ id, name, input, output }: Extract<AgentEvent, { type: 'tool_end' }>): void {
    if (this.openTools.delete(id) && this.openTools.size === 0) this.toolRequested = false;
    const call = createHash('sha256')
      .update(JSON.stringify([name, input, output]))
      .digest('base64');
    const count = call === this.repeated.call ? this.repeated.count + 1 : 1;
    this.repeated = { call, count };
    // One call is no repetition.
    if (this.thresholds.loop === 0 || count < Math.max(2, this.thresholds.loop)) return;
    const message = `The agent made the same tool call with the same result ${count} times in a row (agent_loop_limit), and was stopped.`;
    this.tripped ??= { reason: 'looping', rule: 'looping', threshold: this.thresholds.loop, count, message };
  }

  private silence(): Trip | null {
    const inTool = this.toolRequested || this.openTools.size > 0;
    const threshold = inTool ? this.thresholds.toolStallMs : this.thresholds.stallMs;
    const silentMs = this.now() - this.lastActivity;
    if (threshold === 0 || silentMs < threshold) return null;
    const secondsSilent = Math.round(silentMs / 100) / 10;
    const message = inTool
      ? `A tool call was silent for ${secondsSilent} s (agent_tool_stall_timeout_ms), and the agent was stopped.`
      : `The agent was silent for ${secondsSilent} s (agent_stall_timeout_ms), and was stopped.`;
    return { reason: 'stalled', rule: inTool ? 'tool_inactivity' : 'inactivity', threshold, secondsSilent, message };
  }
}
