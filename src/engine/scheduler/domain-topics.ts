import { messageOf } from '../../contract/index.js';
import type { InboxWebhook } from '../../domain/inbox/index.js';
import type { Repos } from '../../domain/repositories/index.js';
import type { Search } from '../../domain/search/index.js';
import type { Topic } from './types.js';

// The domain cannot schedule by itself, so it is given these.

export const INDEX_TOPIC = 'index';
export const INBOX_WEBHOOK_TOPIC = 'inbox-webhook';

export function indexTopic({ search, repos }: { search: Search; repos: Repos }): Topic {
  return {
    name: INDEX_TOPIC,
    concurrency: 1,
    backoff: { firstMs: Math.min(5000, search.scanIntervalMs), maxMs: search.scanIntervalMs },
    recurringKeys: async () => (await repos.list()).map(({ id }) => id),
    run: async (id, { signal }) => ((await search.runPass(id, signal)) ? Date.now() + search.scanIntervalMs : null),
    async notice(id, error) {
      const repository = await repos.get(id);
      return {
        key: `index:${id}:${(await search.status(repository)).indexedAt}`,
        severity: 'warning',
        title: `Indexing failed: ${repository.name}`,
        body: messageOf(error),
        repositoryId: id,
      };
    },
  };
}

export function inboxWebhookTopic(webhook: InboxWebhook): Topic {
  return {
    name: INBOX_WEBHOOK_TOPIC,
    backoff: { firstMs: 1000, maxMs: 60 * 60_000 },
    async run(_, { failures, isHeld }) {
      for (let failed = failures; (await isHeld()) && (await webhook.sendNext(failed)); failed = 0);
      return null;
    },
  };
}
