import { setImmediate as nextTick } from 'node:timers/promises';
import type { LogEntry } from '../../contract/index.js';
import type { LogWriter } from './types.js';

const FLUSH_AFTER_MS = 100;
const CHUNK_BYTES = 256 * 1024;
const MAX_ENTRY = 32 * 1024;

export interface Chunk {
  /** Each is one entry as JSON. */
  entries: string[];
  bytes: number;
  cut: boolean;
}

/** Gathers entries into chunks and stores those in order. A chunk that could not be stored is tried again. */
export class ChunkWriter implements LogWriter {
  private readonly waiting: Chunk[] = [];
  private filling: Chunk | null = null;
  private storing: Promise<void> = Promise.resolve();
  private timer: NodeJS.Timeout | undefined;
  private accepting: boolean;

  constructor(
    private readonly store: (chunk: Chunk) => Promise<void>,
    private readonly size: { used: number; limit: number; cut: boolean },
  ) {
    this.accepting = !size.cut;
  }

  write(entry: Omit<LogEntry, 'at'>): void {
    let start = 0;
    while (this.accepting) {
      const end = pieceEnd(entry.text, start);
      this.append({ ...entry, text: entry.text.slice(start, end) });
      if (end >= entry.text.length) return;
      start = entry.text[end] === '\n' ? end + 1 : end;
    }
  }

  async drained(): Promise<void> {
    // While the database is away, the size limit is what bounds memory.
    if (this.waiting.length > 1) await this.flush().catch(() => this.flushSoon());
  }

  async close(): Promise<void> {
    this.accepting = false;
    try {
      await this.flush();
    } finally {
      clearTimeout(this.timer);
    }
  }

  private append(entry: Omit<LogEntry, 'at'>): void {
    const json = serialize(entry);
    const bytes = Buffer.byteLength(json) + 1;
    this.size.used += bytes;
    if (this.size.used <= this.size.limit) {
      this.add(json, bytes);
      return;
    }
    const text = 'The log reached its size limit (the setting task_log_limit_mb); later output is not kept.';
    const notice = serialize({ kind: 'notice', text });
    this.add(notice, notice.length).cut = true;
    this.accepting = false;
  }

  private add(json: string, bytes: number): Chunk {
    if (!this.filling || this.filling.bytes >= CHUNK_BYTES) {
      this.filling = { entries: [], bytes: 0, cut: false };
      this.waiting.push(this.filling);
    }
    this.filling.entries.push(json);
    this.filling.bytes += bytes;
    this.flushSoon();
    return this.filling;
  }

  private flushSoon(): void {
    this.timer ??= setTimeout(() => {
      this.timer = undefined;
      this.flush().catch(() => this.accepting && this.flushSoon());
    }, FLUSH_AFTER_MS);
  }

  private flush(): Promise<void> {
    const storeWaiting = () => this.storeWaiting();
    this.storing = this.storing.then(storeWaiting, storeWaiting);
    return this.storing;
  }

  private async storeWaiting(): Promise<void> {
    this.filling = null;
    for (const chunk of [...this.waiting]) {
      await this.store(chunk);
      this.waiting.shift();
      if (this.waiting.length > 0) await nextTick();
    }
  }
}

function serialize(entry: Omit<LogEntry, 'at'>): string {
  return JSON.stringify({ at: new Date().toISOString(), ...entry });
}

/** A long text becomes several entries, parted at a line end where there is one, and never inside a character. */
function pieceEnd(text: string, start: number): number {
  const end = start + MAX_ENTRY;
  if (end >= text.length) return text.length;
  const lineEnd = text.slice(start, end).lastIndexOf('\n');
  if (lineEnd > 0) return start + lineEnd;
  return (text.codePointAt(end - 1) ?? 0) > 0xffff ? end - 1 : end;
}
