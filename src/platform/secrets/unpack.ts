import { promisify } from 'node:util';
import { constants, gunzip } from 'node:zlib';

/** Of one file, packed or unpacked. */
export const MAX_UNPACKED_BYTES = 64 * 1024 * 1024;
const MAX_DEPTH = 3;

const startsWith = (bytes: Buffer, hex: string) => bytes.toString('hex', 0, hex.length / 2) === hex;

/** The texts that a gzip or zip file, or one in UTF-16, hides from a scan of its bytes. None for any other file. */
export async function hiddenTexts(bytes: Buffer): Promise<string[]> {
  const budget = { bytes: MAX_UNPACKED_BYTES };
  const texts: string[] = [];
  for (let level = [bytes], depth = 0; depth < MAX_DEPTH; depth++) {
    const inner: Buffer[][] = [];
    // A damaged archive is scanned as the bytes that it is.
    for (const file of level) inner.push(await unpack(file, budget).catch(() => []));
    level = inner.flat();
    for (const file of level) texts.push(file.toString());
  }
  return texts;
}

async function unpack(file: Buffer, budget: { bytes: number }): Promise<Buffer[]> {
  if (startsWith(file, 'fffe')) return [Buffer.from(new TextDecoder('utf-16le').decode(file))];
  if (startsWith(file, '1f8b')) {
    const content = await promisify(gunzip)(file, {
      maxOutputLength: budget.bytes,
      finishFlush: constants.Z_SYNC_FLUSH,
    });
    budget.bytes -= content.length;
    return [content];
  }
  if (!startsWith(file, '504b0304')) return [];
  const { unzipSync } = await import('fflate');
  const entries = unzipSync(file, {
    filter({ originalSize }) {
      if (originalSize > budget.bytes) return false;
      budget.bytes -= originalSize;
      return true;
    },
  });
  return Object.values(entries).map((entry) => Buffer.from(entry));
}
