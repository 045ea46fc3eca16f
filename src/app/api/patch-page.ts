const PAGE_BYTES = 256 * 1024;
const PAGE_LINES = 2000;

/** The page that starts at a byte offset. It ends with a line, unless one line alone is longer than a page. */
export async function patchPage(patch: AsyncIterable<Buffer>, offset: number) {
  const chunks: Buffer[] = [];
  let position = 0;
  for await (const chunk of patch) {
    if (position + chunk.length > offset) chunks.push(chunk.subarray(Math.max(0, offset - position)));
    position += chunk.length;
    if (position > offset + PAGE_BYTES) break;
  }
  const rest = Buffer.concat(chunks);
  const end = endOfPage(rest);
  return { patch: rest.toString('utf8', 0, end), next: end < rest.length ? offset + end : null };
}

function endOfPage(bytes: Buffer): number {
  let end = 0;
  for (let lines = 0; lines < PAGE_LINES; lines++) {
    const afterLine = bytes.indexOf('\n', end) + 1 || bytes.length;
    if (afterLine > PAGE_BYTES) break;
    end = afterLine;
  }
  if (end > 0 || bytes.length === 0) return end;
  const continuesCharacter = (at: number) => ((bytes[at] ?? 0) & 0xc0) === 0x80;
  return [0, 1, 2, 3].map((back) => PAGE_BYTES - back).find((at) => !continuesCharacter(at)) ?? PAGE_BYTES;
}
