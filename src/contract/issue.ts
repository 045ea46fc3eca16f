import { z } from 'zod';

/** Only a forge's own issues have plain numbers for keys. */
export const issueNumberOf = (key: string | null): number | null =>
  key !== null && /^[1-9]\d{0,9}$/.test(key) ? Number(key) : null;

/** How a text names an issue, such that its tracker links to it. */
export const issueReference = (key: string) => (issueNumberOf(key) === null ? key : `#${key}`);

export const issueLinkSchema = z.object({ key: z.string(), number: z.number().nullable(), url: z.string() });

export function issueLink(key: string | null | undefined, url: string | null | undefined) {
  return key && url ? { key, number: issueNumberOf(key), url } : null;
}
