import type { ItemKind } from '../../engine/work-items/index.js';
import { type AnnounceParts, announce } from './announce.js';

/** Nothing follows the end of their tasks by itself: a pull request that one opened is a work item of its own. */
export function issueKinds(parts: AnnounceParts): ItemKind[] {
  return (['issue', 'submission'] as const).map((name) => ({
    name,
    reconcile: async () => ({}),
    announce: (trx, task) => announce(parts, trx, task),
  }));
}
