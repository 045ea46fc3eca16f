import type { TokenCounts } from '../../model/index.js';
import type { ModelMeter } from '../types.js';
import { type Reading, readers } from './dialects.js';
import { parseObject } from './json.js';
import type { PaidRequest } from './request.js';

const CHARS_PER_TOKEN = 4;
/** An image or a document costs far fewer tokens than its base64 has characters. */
const MOST_CHARS_PER_ATTACHMENT = 8000;
/** Not with `+`: V8 stops optimising patterns in a long-lived process, and that form then overflows on a large image. */
const BASE64_RUN = /[A-Za-z0-9+/][A-Za-z0-9+/]*/g;

/** Follows one paid answer, reports its activity, and charges for it once. */
export class Tally {
  /** The client has all that it waits for. */
  finished = false;
  private reported: TokenCounts | undefined;
  private uncountedChars = 0;
  private toolRequested = false;
  private failure: number | undefined;
  private stopped = false;
  private settled: Promise<void> | undefined;

  constructor(
    private readonly request: PaidRequest,
    private readonly meter: ModelMeter,
  ) {}

  readEvent(data: string): void {
    if (data.trim() === '[DONE]') this.finished = true;
    const event = parseObject(data);
    const reading = event && readers[this.request.dialect].event(event);
    if (reading) this.read(reading);
  }

  readWhole(body: string): void {
    const answer = parseObject(body);
    this.read({ ...(answer ? readers[this.request.dialect].whole(answer) : { otherOutput: body }), last: true });
  }

  /** `endedBy` tells an answer that the provider broke off from one that the run gave up. */
  settle(endedBy: 'provider' | 'run'): Promise<void> {
    this.settled ??= this.reportAndCharge(endedBy);
    return this.settled;
  }

  private async reportAndCharge(endedBy: 'provider' | 'run'): Promise<void> {
    const complete = this.finished || this.stopped;
    if (this.failure !== undefined || (endedBy === 'provider' && !complete)) {
      this.meter.observe({ type: 'refused', status: this.failure ?? null, resetsAt: null });
    } else if (complete) {
      this.meter.observe({ type: 'answered' });
      if (this.toolRequested) this.meter.observe({ type: 'tool_requested' });
    }
    const neverStarted = this.failure !== undefined && !this.reported && this.uncountedChars === 0;
    if (!neverStarted) await this.meter.charge(this.request.model, this.tokens());
  }

  private read({ text, otherOutput, tokens, outputCounted, toolRequested, stopped, failure, last }: Reading): void {
    this.uncountedChars += (text?.length ?? 0) + (otherOutput?.length ?? 0);
    // Some compatible servers fill in zeros where they have no count.
    if (tokens && Object.values(tokens).some(Boolean)) {
      this.reported = highest(tokens, this.reported ?? tokens);
      if (outputCounted) this.uncountedChars = 0;
    }
    this.toolRequested ||= toolRequested === true;
    this.stopped ||= stopped === true;
    this.failure ??= failure;
    this.finished ||= last === true;
    if (text) this.meter.observe({ type: 'text', text });
    else if (!last) this.meter.observe({ type: 'progress' });
  }

  /** What the provider has not counted is estimated from its length. */
  private tokens(): TokenCounts {
    const counted = this.reported ?? {
      inputTokens: estimateInput(this.request.body),
      outputTokens: 0,
      cacheReadTokens: 0,
      cacheWriteTokens: 0,
    };
    return { ...counted, outputTokens: counted.outputTokens + Math.ceil(this.uncountedChars / CHARS_PER_TOKEN) };
  }
}

function estimateInput(body: Buffer): number {
  const text = body.toString().replace(BASE64_RUN, (run) => run.slice(0, MOST_CHARS_PER_ATTACHMENT));
  return Math.ceil(text.length / CHARS_PER_TOKEN);
}

function highest(a: TokenCounts, b: TokenCounts): TokenCounts {
  return {
    inputTokens: Math.max(a.inputTokens, b.inputTokens),
    outputTokens: Math.max(a.outputTokens, b.outputTokens),
    cacheReadTokens: Math.max(a.cacheReadTokens, b.cacheReadTokens),
    cacheWriteTokens: Math.max(a.cacheWriteTokens, b.cacheWriteTokens),
  };
}
