import type { Readable } from 'node:stream';
import { StringDecoder } from 'node:string_decoder';
import { setImmediate as nextTick } from 'node:timers/promises';
import type { LogEntry } from '../../contract/index.js';
import type { Redactor } from '../../platform/secrets/index.js';
import type { LogWriter } from '../logs/index.js';

/** In characters. Room for a tool's result with an image in it. */
export const MAX_LINE = 4 * 1024 * 1024;
const MAX_UNLOGGED_LINE = 16 * 1024;
const MAX_BLANK = 200;
const PIECE_BYTES = 32 * 1024;

/** Reads no faster than the log is stored, and lets the rest of the service run between pieces. */
export async function readText(stream: Readable, log: LogWriter, take: (text: string) => void | Promise<void>) {
  const decoder = new StringDecoder();
  for await (const chunk of stream as AsyncIterable<Buffer>) {
    for (let start = 0; start < chunk.length; start += PIECE_BYTES) {
      await take(decoder.write(chunk.subarray(start, start + PIECE_BYTES)));
      await log.drained();
      await nextTick();
    }
  }
}

/** Turns pieces of text into lines, and holds no more than one line of the longest allowed length. */
export class LineSplitter {
  private pending = '';
  private skipping = false;
  /** Whether the unfinished line holds nothing but whitespace. */
  blank = true;

  constructor(
    private readonly redactor: Redactor,
    private readonly onCut: () => void,
  ) {}

  push(text: string): string[] {
    const lines = text.split('\n');
    const rest = lines.pop() ?? '';
    if (lines.length > 0) {
      if (this.skipping) lines.shift();
      else lines[0] = this.pending + lines[0];
      this.pending = '';
      this.skipping = false;
      this.blank = true;
    }
    this.blank &&= rest.trim() === '';
    if (!this.skipping) this.pending += rest;
    if (this.pending.length > MAX_LINE) lines.push(this.cut());
    return lines;
  }

  end(): string[] {
    return this.pending === '' ? [] : this.push('\n');
  }

  /** A stream that is never ended withholds what could be the start of a secret. */
  private cut(): string {
    const head = this.redactor.stream().push(this.pending);
    this.pending = '';
    this.skipping = true;
    this.onCut();
    return head;
  }
}

/** The end of a text that arrives in pieces. */
export class Tail {
  private kept = '';
  private total = 0;

  constructor(private readonly length: number) {}

  get text(): string {
    return this.kept.slice(-this.length);
  }

  get isCut(): boolean {
    return this.total > this.length;
  }

  add(piece: string): void {
    // A flood of blanks must not push the last words out.
    const added = piece.slice(0, piece.trimEnd().length + MAX_BLANK);
    if (added.trim() === '' && this.kept.length >= MAX_BLANK && this.kept.slice(-MAX_BLANK).trim() === '') return;
    this.total += added.length;
    this.kept += added;
    if (this.kept.length > 2 * this.length) this.kept = this.text;
  }

  clear(): void {
    this.kept = '';
    this.total = 0;
  }
}

/** Logs a text that arrives in pieces: redacted across them, and in whole lines. */
export class TextLog {
  private stream: ReturnType<Redactor['stream']>;
  private unfinishedLine = '';

  constructor(
    private readonly run: { redactor: Redactor; log: LogWriter },
    private readonly kind: LogEntry['kind'],
    private readonly tail?: Tail,
  ) {
    this.stream = run.redactor.stream();
  }

  /** Gives what is known to be free of secrets. */
  push(piece: string): string {
    return this.take(this.stream.push(piece));
  }

  /** For a piece after which there may be a long silence: it is shown now, unless it could end inside a secret. */
  pushMessage(piece: string): void {
    if (this.push(piece).endsWith(piece.slice(-16))) this.writeUnfinishedLine();
  }

  /** Ends this text, and gives what was held back. Another may follow. */
  flush(): string {
    const rest = this.take(this.stream.end());
    this.stream = this.run.redactor.stream();
    this.writeUnfinishedLine();
    return rest;
  }

  private take(redacted: string): string {
    this.tail?.add(redacted);
    const lineEnd = redacted.lastIndexOf('\n');
    if (lineEnd >= 0) {
      this.run.log.write({ kind: this.kind, text: this.unfinishedLine + redacted.slice(0, lineEnd) });
      this.unfinishedLine = '';
    }
    this.unfinishedLine += redacted.slice(lineEnd + 1);
    if (this.unfinishedLine.length > MAX_UNLOGGED_LINE) this.writeUnfinishedLine();
    return redacted;
  }

  private writeUnfinishedLine(): void {
    if (this.unfinishedLine !== '') this.run.log.write({ kind: this.kind, text: this.unfinishedLine });
    this.unfinishedLine = '';
  }
}

/** For text that is already redacted: a cut inside a secret would hide it from the redactor. */
export function shorten(redacted: string, length: number): string {
  if (redacted.length <= length) return redacted;
  const half = Math.floor(length / 2);
  return `${redacted.slice(0, half)}\n[${redacted.length - 2 * half} characters left out]\n${redacted.slice(-half)}`;
}
