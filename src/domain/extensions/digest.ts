import { createHash } from 'node:crypto';

export const sha256 = (content: string | Buffer) => createHash('sha256').update(content).digest('hex');

/** Of the value's JSON with every object's keys sorted. */
export function canonicalDigest(value: unknown): string {
  const sorted = (_: string, item: unknown) =>
    item && typeof item === 'object' && !Array.isArray(item)
      ? Object.fromEntries(Object.entries(item).sort(([a], [b]) => (a < b ? -1 : 1)))
      : item;
  return sha256(JSON.stringify(value, sorted));
}
