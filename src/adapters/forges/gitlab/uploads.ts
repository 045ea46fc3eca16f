import type { Discussions } from '../../trackers/index.js';
import { downloadFile } from '../rest/download.js';
import { tolerate } from '../rest/failures.js';
import { linksIn } from '../rest/links.js';
import type { PullRequests, ShownFile } from '../types.js';
import type { Project } from './project.js';

const PATH = /\/uploads\/([0-9a-f]{32})\/([^/]+)$/;

export function gitlabUploads(project: Project): Pick<Discussions<number>, 'attachmentLinks' | 'attachment'> {
  const base = new URL(`${project.webUrl}/`);

  /** The editor writes a link without a host or a project. */
  function uploadAt(link: string) {
    const url = URL.canParse(link, base.href) ? new URL(link, base) : null;
    return url?.origin === base.origin ? PATH.exec(url.pathname) : null;
  }

  return {
    attachmentLinks: (text) => linksIn(text).filter(uploadAt),
    async attachment(_iid, link, maxBytes) {
      const [, secret, name] = uploadAt(link) ?? [];
      if (!secret || !name) return null;
      // Only the API takes a token, and it gives only this project's files. It may send us on to object storage.
      const mayVisit = (url: URL) => url.protocol === 'https:' || url.protocol === base.protocol;
      const file = await downloadFile(project, `${project.apiUrl}/uploads/${secret}/${name}`, maxBytes, mayVisit);
      return file && { ...file, name: file.name ?? name };
    },
  };
}

export function gitlabFiles(project: Project, discussions: Discussions<number>): Pick<PullRequests, 'showFiles'> {
  /** Its path in the project; undefined where it is too large. */
  async function upload({ name, content }: ShownFile): Promise<string | undefined> {
    const form = new FormData();
    form.set('file', new Blob([new Uint8Array(content)]), name);
    const encoded = new Response(form);
    const headers = { 'content-type': encoded.headers.get('content-type') };
    const data = Buffer.from(await encoded.arrayBuffer());
    const stored = project.write<{ url: string }>('POST', '/uploads', { headers, data });
    return (await stored.catch(tolerate(400, 413, 422)))?.url;
  }

  return {
    async showFiles(iid, marker, files, render) {
      const [self, settings] = [await project.self(), await project.settings()];
      const comments = await discussions.comments(iid);
      const earlier = comments.find((comment) => comment.marker === marker && comment.author?.id === self.id);
      const uploaded = discussions.attachmentLinks(earlier?.body ?? '').map((link) => PATH.exec(link));
      // Without that setting, an image opens for anyone who has its address.
      const isGuarded = settings.visibility === 'public' || settings.enforce_auth_checks_on_uploads !== false;
      const addresses = new Map<string, string>();
      for (const file of isGuarded ? files : []) {
        const path = uploaded.find((match) => match?.[2] === file.name)?.[0] ?? (await upload(file));
        if (path) addresses.set(file.name, `${project.webUrl}/-/project/${settings.id}${path}`);
      }
      await discussions.ensureComment(iid, marker, render(addresses), earlier?.id);
    },
  };
}
