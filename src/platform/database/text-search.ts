import { sql } from 'kysely';

/** Each nests one call deeper, and SQLite's parser has a limit. */
const MAX_FOLDED_LETTERS = 40;

/** Whether the column holds the text, in any letter case. SQLite's `lower` knows only ASCII, as may PostgreSQL's. */
export function holdsText(column: string, text: string) {
  const wanted = text.normalize().toLowerCase();
  const letters = [...new Set(wanted.match(/(?=\P{ASCII})\p{Ll}/gu))].slice(0, MAX_FOLDED_LETTERS);
  const folded = letters
    .filter((letter) => letter.toUpperCase().length === letter.length)
    .reduce(
      (inner, letter) => sql`replace(${inner}, ${letter.toUpperCase()}, ${letter})`,
      sql`lower(${sql.ref(column)})`,
    );
  return sql<boolean>`${folded} like ${`%${wanted.replace(/[%_!]/g, '!$&')}%`} escape '!'`;
}
