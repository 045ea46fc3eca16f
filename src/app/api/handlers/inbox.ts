import { readPage } from '../../../platform/database/index.js';
import { Attention } from '../../overview/index.js';
import type { ApiParts, Handlers } from '../types.js';

export function inboxHandlers(parts: ApiParts) {
  const { inbox } = parts;
  return {
    async listInbox({ limit, ...filter }, caller) {
      const reader = { memberId: caller.memberId, repositoryIds: caller.repositoryIds };
      const page = await readPage(limit, (limit) => inbox.list({ ...filter, ...reader, limit }));
      const attentionCounts = await new Attention(parts, caller).read({ limit: 0 });
      return { items: page.rows, next: page.next, unread: await inbox.countUnread(reader), attentionCounts };
    },
    async markInboxRead({ ids }, { memberId }) {
      await inbox.markRead(memberId, ids);
      return {};
    },
  } satisfies Partial<Handlers>;
}
