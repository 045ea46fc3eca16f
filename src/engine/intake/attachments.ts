import type { Discussions } from '../../adapters/trackers/index.js';
import { isTransient, messageOf } from '../../contract/index.js';
import { visibleText } from '../../platform/markdown/index.js';
import type { JobContext } from '../pipeline/index.js';

const MAX_IMAGE_BYTES = 10 * 1024 * 1024;
const MAX_LINKS = 20;

/** The kinds that models can look at. */
const extensions = new Map([
  ['image/png', 'png'],
  ['image/jpeg', 'jpg'],
  ['image/gif', 'gif'],
  ['image/webp', 'webp'],
]);

/** An issue, comment or review. Pass only those whose text the agent gets too. */
export interface Post {
  body: string;
  uploads?: string[];
}

/** The images of these posts on one issue or pull request. What is left out is named on the timeline. */
export async function attachedImages<Key>(
  discussions: Discussions<Key>,
  key: Key,
  posts: Post[],
  record: JobContext['record'],
): Promise<{ name: string; content: Buffer }[]> {
  const skip = (what: string, why: string) => record('attachment.skipped', { message: `Left out ${what}: ${why}` });
  const links = [...(await linksById(discussions, posts))];
  if (links.length > MAX_LINKS) await skip(`all but ${MAX_LINKS} attachments`, `there are ${links.length}.`);

  const images = [];
  for (const [id, link] of links.slice(0, MAX_LINKS)) {
    try {
      const file = await discussions.attachment(key, link, MAX_IMAGE_BYTES);
      const extension = file && extensions.get(file.contentType);
      if (file && extension) images.push({ name: `${images.length + 1}-${id}.${extension}`, content: file.data });
      else await skip(`attachment ${id}`, file ? 'it is not a PNG, JPEG, GIF or WebP image.' : 'it cannot be fetched.');
    } catch (error) {
      if (isTransient(error)) throw error;
      await skip(`attachment ${id}`, messageOf(error));
    }
  }
  return images;
}

/** The end of a link names its file, so the agent can tell which image stands where in the text. */
async function linksById<Key>(discussions: Discussions<Key>, posts: Post[]): Promise<Map<string, string>> {
  const links = [];
  for (const { body, uploads = [] } of posts) links.push(discussions.attachmentLinks(await visibleText(body)), uploads);
  const idOf = (link: string) => (link.split(/[?#]/)[0]?.split('/').at(-1) ?? '').replace(/[^\w-]/g, '-').slice(0, 80);
  return new Map(links.flat().map((link) => [idOf(link), link]));
}
