import { randomUUID } from 'node:crypto';
import type { WorkItemKind } from '../../contract/index.js';
import type { Database } from '../../platform/database/index.js';

/** Names a work item, which is made where there is none. */
export interface ItemAddress {
  kind: WorkItemKind;
  key: string;
  /** Taken only by an item that has no parent yet. */
  parentId?: string;
  /** The one member who may decide on it. */
  ownerId?: string;
}

/** Gives the item's id. An item that is there keeps its title. */
export async function ensureItem(
  trx: Database,
  { kind, key, parentId, ownerId, repositoryId, title }: ItemAddress & { repositoryId: string; title: string },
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
      owner_id: ownerId,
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
