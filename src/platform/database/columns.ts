import type { CreateTableBuilder, Kysely } from 'kysely';

/**
 * Migrations are portable between SQLite and PostgreSQL. Times are `bigint` epoch milliseconds, flags are `integer`
 * 0 or 1, money is `double precision` and JSON is `text`; the two types that differ come from here.
 */
export interface SchemaTools {
  db: Kysely<unknown>;
  binary: 'blob' | 'bytea';
  /** Starts a table whose `id` counts up and is never reused. */
  countedTable(name: string): CreateTableBuilder<string, 'id'>;
}

export type Migration = (tools: SchemaTools) => Promise<void>;

export function schemaTools(db: Kysely<unknown>, dialect: 'sqlite' | 'postgres'): SchemaTools {
  return {
    db,
    binary: dialect === 'sqlite' ? 'blob' : 'bytea',
    countedTable: (name) =>
      dialect === 'sqlite'
        ? db.schema.createTable(name).addColumn('id', 'integer', (column) => column.primaryKey().autoIncrement())
        : db.schema.createTable(name).addColumn('id', 'bigserial', (column) => column.primaryKey()),
  };
}
