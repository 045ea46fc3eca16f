import { sql } from 'kysely';
import { expect, onTestFinished, test } from 'vitest';
import { startApi } from '../support/api.js';
import { makeRepository } from '../support/git.js';

test("a search goes on past a page's window, and a member's pages merge their repositories", async () => {
  const api = await startApi();
  onTestFinished(() => api.stop());
  await api.owner.addAgent({ alias: 'idle', type: 'command', command: 'true', default: true });
  const repositories = [makeRepository(), makeRepository(), makeRepository()];
  for (const source of repositories) await api.owner.addRepository({ source });
  const { client } = await api.invite({ repositories: repositories.slice(0, 2) });
  for (const [number, index] of [0, 1, 2, 0, 1, 0].entries()) {
    // As if 30,000 tasks lay between the third and the fourth.
    if (number === 3) await sql`update sqlite_sequence set seq = 30000 where name = 'tasks'`.execute(api.instance.db);
    await api.owner.submitTask({ repository: repositories[index], instruction: `Fix ${number}` });
  }

  async function pages(filter: object, before?: string): Promise<string[][]> {
    const { tasks, next } = await client.listTasks({ ...filter, before });
    return [tasks.map(({ title }) => title), ...(next ? await pages(filter, next) : [])];
  }
  expect(await pages({ limit: 2 })).toEqual([['Fix 5', 'Fix 4'], ['Fix 3', 'Fix 1'], ['Fix 0']]);
  expect(await pages({ search: 'fix' })).toEqual([['Fix 5', 'Fix 4', 'Fix 3', 'Fix 1'], ['Fix 0']]);
  expect(await pages({ search: 'fix 0' })).toEqual([[], ['Fix 0']]);
});
