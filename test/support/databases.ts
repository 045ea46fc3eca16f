import { afterAll } from 'vitest';
import { emptyDatabase, needsPostgres, startPostgres } from './postgres.js';

/** For `describe.each`: a name, and what gives a test the `DATABASE_URL` of an empty database. One server for the file. */
export function bothDatabases() {
  let server: ReturnType<typeof startPostgres> | undefined;
  afterAll(async () => (await server)?.stop());
  async function postgres(context) {
    needsPostgres(context);
    server ??= startPostgres();
    return emptyDatabase((await server).url);
  }
  return [
    ['SQLite', async (_context): Promise<string | undefined> => undefined],
    ['PostgreSQL', postgres],
  ] as const;
}
