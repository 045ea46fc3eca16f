import { downloadFile } from '../rest/download.js';
import { linksIn, UUID } from '../rest/links.js';
import type { NumberedIssues } from '../rest/numbered.js';
import type { Scope } from '../rest/scope.js';

const PATH = new RegExp(
  `^/(?:user-attachments/(?:assets/${UUID.source}|files/\\d+/[^/]+)|[^/]+/[^/]+/assets/\\d+/${UUID.source}|storage/user/\\d+/files/${UUID.source})$`,
);
const GITHUB_COM_STORAGE =
  /^(?:(?:private-user-images|user-images|objects)\.githubusercontent\.com|github-production-user-asset-6210df\.s3\.amazonaws\.com)$/;

interface Rendered {
  body_html?: string;
}

export function githubAttachments(scope: Scope): Pick<NumberedIssues, 'attachmentLinks' | 'attachment'> {
  const site = new URL(scope.webUrl);
  const isStorage = ({ protocol, host }: URL) =>
    protocol === 'https:' &&
    (site.host === 'github.com' ? GITHUB_COM_STORAGE.test(host) : host === `media.${site.host}`);

  function isAttachment(link: string): boolean {
    const url = URL.canParse(link) ? new URL(link) : null;
    if (!url || url.username || url.password) return false;
    return url.origin === site.origin ? PATH.test(url.pathname) : isStorage(url);
  }

  /** In a private repository only a classic token opens the link itself; the rendered text has a signed one for any. */
  async function signedLink(number: number, id: string): Promise<string | undefined> {
    const as = (type: string) => ({ number, headers: { accept: `application/vnd.${type}.html+json` } });
    const issue = await scope.get<Rendered & { pull_request?: object }>('/issues/{number}', as('github'));
    const posts = [issue, ...(await scope.list<Rendered>('/issues/{number}/comments', as('github')))];
    for (const what of issue.pull_request ? ['reviews', 'comments'] : []) {
      posts.push(...(await scope.list<Rendered>(`/pulls/{number}/${what}`, as('github-commitcomment'))));
    }
    const links = posts.flatMap((post) => linksIn(post.body_html ?? '')).map((link) => link.replaceAll('&amp;', '&'));
    return links.find((link) => link.includes(id) && link.includes('?') && isAttachment(link));
  }

  return {
    attachmentLinks: (text) => linksIn(text).filter(isAttachment),
    async attachment(number, link, maxBytes) {
      if (!isAttachment(link)) return null;
      const id = UUID.exec(link)?.[0];
      return downloadFile(scope, (id && (await signedLink(number, id))) || link, maxBytes, isStorage);
    },
  };
}
