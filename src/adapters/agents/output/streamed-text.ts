import type { RunReport } from './run-report.js';

const FLUSH_AT = 100_000;

/** Joins deltas into whole messages, but passes a stream of mere whitespace on at once, for the watchdog. */
export class StreamedText {
  private buffer = '';
  private lastWasBlank = false;

  constructor(private readonly report: RunReport) {}

  push(delta: string): void {
    if (!delta) return;
    const blank = !delta.trim();
    this.buffer += delta;
    if ((blank && this.lastWasBlank) || this.buffer.length > FLUSH_AT) this.flush();
    this.lastWasBlank = blank;
  }

  flush(): void {
    this.report.say(this.buffer);
    this.buffer = '';
  }
}
