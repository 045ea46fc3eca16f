import { z } from 'zod';

/** Only a forge's own issues have plain numbers for keys. */
export const issueNumberOf = (key: string | null): number | null =>
  key !== null && /^[1-9]\d{0,9}$/.test(key) ? Number(key) : null;

/** How a text names an issue, such that its tracker links to it. */
export const issueReference = (key: string) => (issueNumberOf(key) === null ? key : `#${key}`);

/** How a text names a pull request. GitLab counts them apart from issues, so there `#1` is never `!1`. */
export const pullReference = ({ number, url }: { number: number; url: string }) =>
  `${url.includes('/-/merge_requests/') ? '!' : '#'}${number}`;

export const issueLinkSchema = z.object({ key: z.string(), number: z.number().nullable(), url: z.string() });

export function issueLink(key: string | null | undefined, url: string | null | undefined) {
  return key && url ? { key, number: issueNumberOf(key), url } : null;
}
