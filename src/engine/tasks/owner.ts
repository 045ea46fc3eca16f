import { randomUUID } from 'node:crypto';
import type { WorkItemKind } from '../../contract/index.js';
import type { Database } from '../../platform/database/index.js';

/** Names a work item, which is made where there is none. */
export interface ItemAddress {
  kind: WorkItemKind;
  key: string;
  /** Taken only by an item that has no parent yet. */
  parentId?: string;
}

/** Gives the item's id. An item that is there keeps its title. */
export async function ensureItem(
  trx: Database,
  { kind, key, parentId, repositoryId, title }: ItemAddress & { repositoryId: string; title: string },
): Promise<string> {
  const fresh = { uid: randomUUID(), state: 'working', created_at: Date.now(), updated_at: Date.now() } as const;
  const item = await trx
    .insertInto('work_items')
    .values({
      ...fresh,
      kind,
      key,
      repository_id: repositoryId,
      parent_id: parentId,
      title: title.replaceAll('\0', ''),
    })
    .onConflict((conflict) =>
      conflict.columns(['repository_id', 'kind', 'key']).doUpdateSet(({ fn, ref }) => ({
        parent_id: fn.coalesce(ref('work_items.parent_id'), ref('excluded.parent_id')),
      })),
    )
    .returning('uid')
    .executeTakeFirstOrThrow();
  return item.uid;
}
