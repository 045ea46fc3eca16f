/** An empty `in ()` is not SQL, and nothing has the empty id. */
export const orNone = (ids: string[]) => (ids.length > 0 ? ids : ['']);

/** Asks for one row more than the page holds, to learn whether another page follows. */
export async function readPage<Row extends { id: unknown }>(
  limit: number,
  read: (limit: number) => Promise<Row[]>,
): Promise<{ rows: Row[]; next: Row['id'] | null }> {
  const found = await read(limit + 1);
  const rows = found.slice(0, limit);
  return { rows, next: found.length > limit ? (rows.at(-1)?.id ?? null) : null };
}
