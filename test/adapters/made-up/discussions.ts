import { marked, markerOf } from '../../../src/adapters/forges/rest/markers.js';
import type { Discussions } from '../../../src/adapters/trackers/index.js';

export const people = {
  bot: { id: 'u-bot', login: 'pullwright', bot: true },
  maintainer: { id: 'u-maintainer', login: 'maintainer', bot: false },
  outsider: { id: 'u-outsider', login: 'outsider', bot: false },
};
export const MAX_BODY_LENGTH = 65_536;
export const sameName = (one: string, other: string) => one.toLowerCase() === other.toLowerCase();

let lastId = 0;
export const newId = () => `id-${++lastId}`;

export const newThread = () => ({ labels: [], events: [], comments: [], updatedAt: Date.now() });

export function addComment(thread, body: string, author = people.maintainer) {
  thread.updatedAt = Date.now();
  const times = { createdAt: Date.now(), updatedAt: Date.now() };
  const comment = { id: newId(), url: '', body, marker: markerOf(body), uploads: [], author, reacted: [], ...times };
  thread.comments.push(comment);
  return comment;
}

export function setLabel(thread, label: string, added: boolean, actor = people.maintainer) {
  if (thread.labels.some((name) => sameName(name, label)) === added) return;
  thread.labels = added ? [...thread.labels, label].sort() : thread.labels.filter((name) => !sameName(name, label));
  thread.updatedAt = Date.now();
  thread.events.push({ id: newId(), label, added, actor, at: Date.now() });
}

/** What issues and pull requests have in common. `threadOf` throws for a key that is not there. */
export function discussions<Key>(threadOf: (key: Key) => ReturnType<typeof newThread>): Discussions<Key> {
  return {
    maxBodyLength: MAX_BODY_LENGTH,
    editIntervalMs: 100,
    self: async () => people.bot,
    canWrite: async ({ id }) => id === people.maintainer.id || id === people.bot.id,
    labelEvents: async (key) => [...threadOf(key).events],
    comments: async (key) => structuredClone(threadOf(key).comments),
    async ensureComment(key, marker, text) {
      const body = marked(marker, text, MAX_BODY_LENGTH);
      const ours = threadOf(key).comments.find((each) => each.author === people.bot && each.marker === marker);
      return { id: (ours ? Object.assign(ours, { body }) : addComment(threadOf(key), body, people.bot)).id };
    },
    async react(key, { id }, content) {
      const reacted = threadOf(key).comments.find((comment) => comment.id === id)?.reacted;
      if (!reacted?.some((reaction) => reaction.content === content)) reacted?.push({ content });
    },
    attachmentLinks: () => [],
    attachment: async () => null,
  };
}
