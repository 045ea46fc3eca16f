import { combineCounts, NO_TOKENS, type TokenCounts } from '../../../contract/index.js';
import type { Admission, ModelCall } from '../types.js';
import { readers } from './dialects.js';
import type { Failure } from './failure.js';
import { parseObject } from './json.js';
import type { Reading, Served } from './reading.js';
import { CHARS_PER_TOKEN, type PaidRequest } from './request.js';

/** Follows one paid answer, reports its activity, and charges for it once. */
export class Tally {
  /** The client has all that it waits for. */
  finished = false;
  private reported: TokenCounts | undefined;
  private served: Served = {};
  private itemTypes: string[] = [];
  private uncountedChars = 0;
  private outputBegan = false;
  private outputCounted = false;
  private toolRequested = false;
  private failure: Failure | undefined;
  private stopped = false;
  private cutShort: string | undefined;
  private settled: Promise<void> | undefined;

  constructor(
    private readonly request: PaidRequest,
    private readonly admission: Admission,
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

  /** The stream ended in good order. */
  readEnd(): void {
    this.finished ||= this.stopped;
  }

  /** `endedBy` tells an answer that the provider broke off from one that the run gave up. */
  settle(endedBy: 'provider' | 'run'): Promise<void> {
    this.settled ??= this.reportAndCharge(endedBy);
    return this.settled;
  }

  private async reportAndCharge(endedBy: 'provider' | 'run'): Promise<void> {
    const { admission, failure, cutShort } = this;
    const complete = this.finished || this.stopped;
    if (failure || (endedBy === 'provider' && !complete)) {
      admission.observe(failure ?? { type: 'refused', status: null, resetsAt: null });
    } else if (complete) {
      admission.observe({ type: 'answered', ...(cutShort && { cutShort }) });
      if (this.toolRequested) admission.observe({ type: 'tool_requested' });
    }
    if (failure && !this.reported && !this.outputBegan) return;
    await admission.charge({ ...this.request.likely, ...this.served, ...this.usage() });
  }

  private read(reading: Reading): void {
    const { text, otherOutput, tokens, served, itemType, itemTypes, last } = reading;
    this.uncountedChars += (text?.length ?? 0) + (otherOutput?.length ?? 0);
    this.outputBegan ||= reading.outputBegan === true || this.uncountedChars > 0;
    // Some compatible servers fill in zeros where they have no count.
    if (tokens && Object.values(tokens).some(Boolean)) {
      this.reported = combineCounts(tokens, this.reported ?? tokens, Math.max);
      if (reading.replacesInput) this.reported.inputTokens = tokens.inputTokens;
      if (reading.outputCounted) this.uncountedChars = 0;
      this.outputCounted ||= reading.outputCounted === true;
    }
    this.served = { ...this.served, ...served };
    if (itemType) this.itemTypes.push(itemType);
    if (itemTypes?.length) this.itemTypes = itemTypes;
    this.toolRequested ||= reading.toolRequested === true;
    this.stopped ||= reading.stopped === true;
    this.cutShort ??= reading.cutShort;
    this.failure ??= reading.failure;
    this.finished ||= last === true;
    if (text) this.admission.observe({ type: 'text', text });
    else if (!last) this.admission.observe({ type: 'progress' });
  }

  /** What the provider has not counted is estimated. */
  private usage(): Pick<ModelCall, 'tokens' | 'estimated'> {
    const counted = this.reported ?? { ...NO_TOKENS, inputTokens: this.request.inputTokens };
    const seen = counted.outputTokens + Math.ceil(this.uncountedChars / CHARS_PER_TOKEN);
    // Reasoning is billed and not shown, so an answer whose end we did not see may have used all that it was allowed.
    const wasCut = this.failure ? this.outputBegan && !this.outputCounted : !this.finished && !this.hasFinalCount;
    const calls = (type: string) => this.itemTypes.filter((item) => item === type).length;
    const least = {
      ...NO_TOKENS,
      outputTokens: wasCut ? Math.max(seen, this.request.likely.tokens.outputTokens) : seen,
      webSearches: calls('web_search_call'),
      fileSearches: calls('file_search_call'),
      unpricedToolUses: calls('image_generation_call') + Math.min(1, calls('code_interpreter_call')),
    };
    const estimated = wasCut || !this.outputCounted || this.uncountedChars > 0 || least.unpricedToolUses > 0;
    return { tokens: combineCounts(counted, least, Math.max), estimated };
  }

  /** Gemini and some chat servers send running totals with every piece, so there only the count after the stop is final. */
  private get hasFinalCount(): boolean {
    return this.outputCounted && (this.stopped || !['chat', 'gemini'].includes(this.request.dialect));
  }
}
