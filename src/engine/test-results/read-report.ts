import { readJUnit } from './formats/junit.js';
import { tapReader } from './formats/tap.js';
import { readLines } from './lines.js';
import { tooLarge } from './report.js';
import type { AddTest } from './types.js';

const MAX_REPORT_BYTES = 256 * 1024 * 1024;

export function checkSize(bytes: number): void {
  if (bytes > MAX_REPORT_BYTES) throw tooLarge(`more than ${MAX_REPORT_BYTES / 2 ** 20} MiB`);
}

/** Drops a byte order mark. */
export async function* decode(bytes: AsyncIterable<Uint8Array>): AsyncGenerator<string> {
  const decoder = new TextDecoder();
  for await (const chunk of bytes) yield decoder.decode(chunk, { stream: true });
  yield decoder.decode();
}

/** Reads JUnit XML or TAP, whichever the text is. Throws `too_large` or `invalid_input`. */
export async function readReport(bytes: AsyncIterable<Uint8Array>, add: AddTest): Promise<void> {
  const text = decode(bytes);
  let start = '';
  while (start === '') {
    const { done, value } = await text.next();
    if (done) break;
    start = value.trimStart();
  }
  async function* whole() {
    yield start;
    yield* text;
  }
  await (start.startsWith('<') ? readJUnit(whole(), add) : readLines(whole(), tapReader(add, 'file')));
}
