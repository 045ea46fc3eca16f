import type { Discussions } from '../../trackers/index.js';
import { tolerate } from '../rest/failures.js';
import type { Scope } from '../rest/scope.js';
import type { PullRequests, ShownFile } from '../types.js';

interface Asset {
  name: string;
  uuid: string;
}

/** An upload belongs to a comment, and opens only for those who can read that. So the comment is posted first. */
export function giteaFiles(scope: Scope, discussions: Discussions<number>): Pick<PullRequests, 'showFiles'> {
  /** Null where the operator allows no uploads, or none of that type or size. */
  async function upload(id: unknown, { name, content }: ShownFile): Promise<Asset | null> {
    const form = new FormData();
    form.set('attachment', new Blob([new Uint8Array(content)]), name);
    const encoded = new Response(form);
    const headers = { 'content-type': encoded.headers.get('content-type') };
    const data = Buffer.from(await encoded.arrayBuffer());
    return scope
      .write<Asset>('POST', '/issues/comments/{id}/assets', { id, headers, data })
      .catch(tolerate(400, 404, 413, 422));
  }

  return {
    async showFiles(number, marker, files, render) {
      const self = await scope.self();
      const comments = await discussions.comments(number);
      const earlier = comments.find((comment) => comment.marker === marker && comment.author?.id === self.id);
      const { id } = earlier ?? (await discussions.ensureComment(number, marker, render(new Map())));
      const assets = (await scope.get<Asset[]>('/issues/comments/{id}/assets', { id }).catch(tolerate(404))) ?? [];
      const addresses = new Map<string, string>();
      for (const file of files) {
        const asset = assets.find(({ name }) => name === file.name) ?? (await upload(id, file));
        if (asset) addresses.set(file.name, `${scope.webUrl}/attachments/${asset.uuid}`);
      }
      await discussions.ensureComment(number, marker, render(addresses), id);
    },
  };
}
