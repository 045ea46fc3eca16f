import type { SelectQueryBuilder } from 'kysely';
import type { Tables } from '../../platform/database/index.js';
import type { TaskFilter } from './types.js';

/**
 * The newest rows of a query within some repositories and states. Each pair is asked by itself, which an index
 * answers in order: given lists, SQLite reads all their tasks before it takes the first few.
 */
export async function newestIn(
  query: SelectQueryBuilder<Tables, 'tasks', object>,
  { repositoryIds, states }: Pick<TaskFilter, 'repositoryIds' | 'states'>,
  limit: number,
): Promise<{ id: number; uid: string }[]> {
  const newest = query.clearSelect().clearOrderBy().select(['id', 'uid']).orderBy('id', 'desc').limit(limit);
  const each = <Value>(values?: readonly Value[]) => (values ? [...new Set(values)] : [undefined]);
  const parts = each(repositoryIds).flatMap((repository_id) =>
    each(states).map((state) => newest.where((row) => row.and({ repository_id, state }))),
  );
  const rows = (await Promise.all(parts.map((part) => part.execute()))).flat();
  return rows.sort((one, other) => other.id - one.id).slice(0, limit);
}
