import { readPage } from '../../../platform/database/index.js';
import type { ApiParts, Handlers } from '../types.js';

export function inboxHandlers({ inbox }: ApiParts) {
  return {
    async listInbox({ limit, ...filter }, { repositoryIds }) {
      const page = await readPage(limit, (limit) => inbox.list({ ...filter, repositoryIds, limit }));
      return { items: page.rows, next: page.next };
    },

    async markInboxRead({ ids }, { repositoryIds }) {
      await inbox.markRead(ids, repositoryIds);
      return {};
    },
  } satisfies Partial<Handlers>;
}
