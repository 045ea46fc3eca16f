import type { Database } from '../../platform/database/index.js';
import type { Document } from './document.js';
import { addPostings, removePostings } from './postings.js';

export interface IndexedFile {
  path: string;
  version: string;
  /** Null for a file that turned out to be binary or generated. */
  document: Document | null;
}

export function storedFiles(db: Database, indexId: number, paths?: string[]) {
  const all = db.selectFrom('search_files').select(['id', 'path', 'version']).where('index_id', '=', indexId);
  return (paths ? all.where('path', 'in', paths) : all).execute();
}

export async function countFiles(db: Database, indexId: number): Promise<number> {
  const { files } = await db
    .selectFrom('search_files')
    .select((row) => row.fn.countAll().as('files'))
    .where('index_id', '=', indexId)
    .where('searchable', '=', 1)
    .executeTakeFirstOrThrow();
  return Number(files);
}

export async function addFiles(trx: Database, indexId: number, files: IndexedFile[]): Promise<void> {
  const rows = files.map(({ path, version, document }) => ({
    index_id: indexId,
    path,
    version,
    searchable: document ? 1 : 0,
    symbols: document?.symbols.join(' ') ?? '',
  }));
  const added = await trx.insertInto('search_files').values(rows).returning(['id', 'path']).execute();
  for (const { id, path } of added) {
    const document = files.find((file) => file.path === path)?.document;
    if (document) await addPostings(trx, indexId, id, document);
  }
}

export async function removeFiles(trx: Database, ids: number[]): Promise<void> {
  if (ids.length === 0) return;
  await removePostings(trx, ids);
  await trx.deleteFrom('search_files').where('id', 'in', ids).execute();
}
