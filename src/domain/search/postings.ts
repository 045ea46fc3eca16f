import { PostgresAdapter, type RawBuilder, sql } from 'kysely';
import { type Database, withoutWriteLock } from '../../platform/database/index.js';
import { type Document, TOP_WEIGHT } from './document.js';

const isPostgres = (db: Database) => db.getExecutor().adapter instanceof PostgresAdapter;

/**
 * What the full-text index holds. The weight is part of it because PostgreSQL's own ranking ignores how rare a word
 * is, and SQLite's counts that across repositories; this way both give one ranking, and read one repository's entries.
 */
const tokenOf = (indexId: number, term: string, weight: number) => `${indexId}w${weight}t${term}`;

export async function addPostings(db: Database, indexId: number, fileId: number, { weights }: Document): Promise<void> {
  const tokens = weights.map(([term, weight]) => tokenOf(indexId, term, weight)).join(' ');
  const value = isPostgres(db) ? sql`cast(${tokens} as tsvector)` : tokens;
  await sql`insert into search_text (rowid, tokens) values (${fileId}, ${value})`.execute(db);
}

export async function removePostings(db: Database, fileIds: number[]): Promise<void> {
  await sql`delete from search_text where rowid in (${sql.join(fileIds)})`.execute(db);
}

/** The files that have the term, or with `isPrefix` any that starts so, by its weight in them. */
export async function findPostings(db: Database, indexId: number, term: string, isPrefix = false) {
  const lookups = Array.from({ length: TOP_WEIGHT }, (_, below) => {
    const token = tokenOf(indexId, term, below + 1);
    const found = isPostgres(db)
      ? sql`tokens @@ cast(${isPrefix ? `${token}:*` : token} as tsquery)`
      : sql`search_text match ${`"${token}"${isPrefix ? '*' : ''}`}`;
    return sql`select ${sql.lit(below + 1)} as weight, string_agg(cast(rowid as text), ' ') as ids
      from search_text where ${found}`;
  });
  const query = sql<{ weight: number; ids: string | null }>`${sql.join(lookups, sql` union all `)}`;
  const { rows } = await (isPostgres(db) ? throughIndex(db, query) : query.execute(db));
  return rows.flatMap(({ weight, ids }) => (ids ? { weight, fileIds: ids.split(' ').map(Number) } : []));
}

/** Long tsvectors lie outside their table, so PostgreSQL takes it for a small one, and would read them all. */
function throughIndex<Row>(db: Database, query: RawBuilder<Row>) {
  return withoutWriteLock(db, async (trx) => {
    await sql`set local enable_seqscan = off`.execute(trx);
    return query.execute(trx);
  });
}
