import type { Attachment, Discussions } from '../../adapters/trackers/index.js';
import { isTransient, messageOf } from '../../contract/index.js';
import { visibleText } from '../../platform/markdown/index.js';
import type { JobContext, Material } from '../pipeline/index.js';
import type { Said } from './posts.js';

const MAX_FILE_BYTES = 10 * 2 ** 20;
const MAX_LINKS = 20;

/** A model's tools tell an image by its name. */
const extensions = new Map([
  ['image/png', 'png'],
  ['image/jpeg', 'jpg'],
  ['image/gif', 'gif'],
  ['image/webp', 'webp'],
]);

/** The files of some posts in one discussion. */
export interface Source {
  links(): Promise<string[]>;
  fetch(link: string): Promise<Attachment | null>;
}

/** Pass only the posts whose text the agent gets too. */
export function sourceOf<Key>(discussions: Discussions<Key>, key: Key, posts: Said[]): Source {
  return {
    async links() {
      const links = [];
      for (const { body, uploads = [] } of posts)
        links.push(discussions.attachmentLinks(await visibleText(body)), uploads);
      return links.flat();
    },
    fetch: (link) => discussions.attachment(key, link, MAX_FILE_BYTES),
  };
}

const plainName = (name: string) => name.replace(/[^\w.-]/g, '-').slice(-80);
const pathOf = (link: string) => (link.split(/[?#]/)[0] ?? '').split('/');

/** Gives the agent the images, logs and documents. What is left out is named on the timeline. */
export async function attachFiles(sources: Source[], material: Material, record: JobContext['record']): Promise<void> {
  const skip = (what: string, why: string) => record('attachment.skipped', { message: `Left out ${what}: ${why}` });
  const links = new Map<string, { link: string; source: Source }>();
  for (const source of sources) {
    for (const link of await source.links()) {
      // One upload has several addresses. Where they end in its name, the number before that tells it apart.
      const end = pathOf(link).slice(pathOf(link).at(-1)?.includes('.') ? -2 : -1);
      if (!links.has(plainName(end.join('-')))) links.set(plainName(end.join('-')), { link, source });
    }
  }
  if (links.size > MAX_LINKS) await skip(`all but ${MAX_LINKS} attachments`, `there are ${links.size}.`);
  let count = 0;
  for (const [id, { link, source }] of [...links].slice(0, MAX_LINKS)) {
    try {
      const file = await source.fetch(link);
      if (!file) {
        await skip(`attachment ${id}`, 'it cannot be fetched.');
        continue;
      }
      const extension = extensions.get(file.contentType);
      const name = extension ? `${id}.${extension}` : plainName(file.name ?? pathOf(link).at(-1) ?? id);
      material.attach({
        name: `${++count}-${name}`,
        content: file.data,
        about: extension ? undefined : `attached as ${id}`,
      });
    } catch (error) {
      if (isTransient(error)) throw error;
      await skip(`attachment ${id}`, messageOf(error));
    }
  }
}
