import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { z } from 'zod';
import { messageOf, PullwrightError } from '../../contract/index.js';

export const FORMAT = 'pullwright-export';
const MAX_LINE_BYTES = 128 * 2 ** 20;

export const headerSchema = z.object({
  format: z.literal(FORMAT),
  instanceId: z.string(),
  exportedAt: z.iso.datetime(),
  migrations: z.array(z.string()),
  /** By table, the highest id that was ever given out. */
  counters: z.record(z.string(), z.int()),
});
export type Header = z.infer<typeof headerSchema>;

const rowSchema = z.record(z.string(), z.union([z.string(), z.number(), z.null()]));
export type Row = z.infer<typeof rowSchema>;

const endSchema = z.object({
  /** Of all the lines before this one. */
  sha256: z.string(),
  /** What must be given again after a restore, in words. */
  leftOut: z.array(z.string()),
});
export type End = z.infer<typeof endSchema>;

export const lineSchema = z.discriminatedUnion('is', [
  z.object({ is: z.literal('row'), table: z.string(), row: rowSchema }),
  z.object({ is: z.literal('work'), workId: z.string(), base64: z.string(), last: z.boolean() }),
  z.object({ is: z.literal('end'), ...endSchema.shape }),
]);
export type Line = z.infer<typeof lineSchema>;

export const damaged = (path: string, problem: string, cause?: unknown) =>
  new PullwrightError('invalid_input', `${path} is not a whole Pullwright export (${problem}); use another copy.`, {
    cause,
  });

interface ReadLine {
  json: unknown;
  bytes: number;
  /** Holds until the next line is asked for. */
  sha256Before(): string;
}

/** Each line of the file. Not `readline`, which reads far ahead and has no limit. */
export async function* readLines(path: string): AsyncGenerator<ReadLine, void> {
  const hash = createHash('sha256');
  const sha256Before = () => hash.copy().digest('hex');
  let pieces: Buffer[] = [];
  let bytes = 0;
  try {
    for await (const chunk of pipeline(createReadStream(path), createGunzip(), () => {})) {
      for (let rest: Buffer = chunk; rest.length > 0; ) {
        const end = rest.indexOf('\n');
        const piece = end < 0 ? rest : rest.subarray(0, end + 1);
        rest = rest.subarray(piece.length);
        pieces.push(piece);
        bytes += piece.length;
        if (bytes > MAX_LINE_BYTES) throw new Error('a line is over 128 MB');
        if (end < 0) continue;
        const line = Buffer.concat(pieces);
        yield { json: JSON.parse(line.toString()), bytes, sha256Before };
        hash.update(line);
        pieces = [];
        bytes = 0;
      }
    }
  } catch (cause) {
    if (cause instanceof Error && 'code' in cause && cause.code === 'Z_DATA_ERROR') {
      const remedy = 'if it was unpacked, gzip it again, or else use another copy';
      throw new PullwrightError('invalid_input', `${path} is not valid gzip data (${cause.message}); ${remedy}.`);
    }
    if (!(cause instanceof Error && 'syscall' in cause)) throw damaged(path, messageOf(cause), cause);
    throw new PullwrightError('invalid_input', `${path} cannot be read (${cause.message}); check the path.`);
  }
}
