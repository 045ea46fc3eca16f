import type { LineReader } from './types.js';

/** No result needs more. The rest of a longer line is dropped. */
export const MAX_LINE_LENGTH = 1024 * 1024;

/** Turns pieces of text into lines, in bounded memory. */
export class Lines {
  private unfinished = '';

  constructor(private readonly take: (line: string) => void) {}

  push(text: string): void {
    const [first = '', ...others] = text.split('\n');
    if (this.unfinished.length < MAX_LINE_LENGTH) this.unfinished += first;
    for (const next of others) {
      this.take(this.unfinished.endsWith('\r') ? this.unfinished.slice(0, -1) : this.unfinished);
      this.unfinished = next;
    }
  }

  end(): void {
    if (this.unfinished !== '') this.push('\n');
  }
}

export async function readLines(text: AsyncIterable<string>, reader: LineReader): Promise<void> {
  const lines = new Lines((line) => reader.read(line));
  for await (const piece of text) lines.push(piece);
  lines.end();
  await reader.end?.();
}
