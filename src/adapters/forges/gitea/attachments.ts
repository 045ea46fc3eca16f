import { downloadFile } from '../rest/download.js';
import { linksIn, UUID } from '../rest/links.js';
import type { NumberedIssues } from '../rest/numbered.js';
import type { Scope } from '../rest/scope.js';

const PATH = new RegExp(`/attachments/(${UUID.source})$`);

export function giteaAttachments(scope: Scope): Pick<NumberedIssues, 'attachmentLinks' | 'attachment'> {
  const base = `${scope.webUrl}/`;

  /** The editor writes a link without a host. */
  function idOf(link: string): string | undefined {
    const url = URL.canParse(link, base) ? new URL(link, base) : null;
    return url?.origin === new URL(base).origin ? PATH.exec(url.pathname)?.[1] : undefined;
  }

  return {
    attachmentLinks: (text) => linksIn(text).filter(idOf),
    async attachment(_number, link, maxBytes) {
      const id = idOf(link);
      return id ? downloadFile(scope, `${base}attachments/${id}`, maxBytes, () => false) : null;
    },
  };
}
