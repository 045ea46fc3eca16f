import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { messageOf, PullwrightError } from '../../contract/index.js';

/** Reads no further than the limit, so it may be a pipe. */
export async function readSmallFile(path: string, maxBytes: number, ifFolder = 'name a file'): Promise<Buffer> {
  const bytes = await buffer(createReadStream(path, { end: maxBytes })).catch((error) => {
    const problem =
      error.code === 'EISDIR' ? `is a folder; ${ifFolder}` : `cannot be read (${messageOf(error)}); check the path`;
    throw new PullwrightError('invalid_input', `${path} ${problem}.`);
  });
  if (bytes.length <= maxBytes) return bytes;
  throw new PullwrightError('too_large', `${path} is larger than ${maxBytes / 2 ** 20} MiB; make it smaller.`);
}
