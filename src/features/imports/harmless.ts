import { IMPORT_LIMITS } from '../../contract/index.js';
import { defuse, plainLine } from '../../platform/markdown/index.js';
import type { List } from './types.js';

/** An agent's drafts, such that they ping nobody and hide nothing from whoever approves them. */
export function harmless({ items, notes }: List): List {
  return {
    items: items.map(({ title, body }) => ({
      title: plainLine(title, IMPORT_LIMITS.titleLength) || defuse(title),
      body: defuse(body),
    })),
    notes,
  };
}
