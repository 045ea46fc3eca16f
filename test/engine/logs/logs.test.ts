import fc from 'fast-check';
import { expect, test } from 'vitest';
import { createLogs, type Logs } from '../../../src/engine/logs/index.js';
import { ChunkWriter } from '../../../src/engine/logs/writer.js';
import { testDatabase } from '../../support/store.js';

async function readAll(logs: Logs, taskId: string) {
  const pages = [await logs.read(taskId)];
  while (pages.at(-1)?.more) pages.push(await logs.read(taskId, pages.at(-1)?.cursor));
  const entries = pages.flatMap((page) => page.entries);
  return { pages, entries, texts: entries.map(({ text }) => text) };
}

async function append(logs: Logs, taskId: string, texts: string[], maxBytes = 100_000_000) {
  const writer = await logs.writer(taskId, maxBytes);
  for (const text of texts) {
    writer.write({ kind: 'text', text });
    await writer.drained();
  }
  await writer.close();
}

test('a reader sees entries while the writer is open, and reads on from its cursor', async () => {
  const logs = createLogs({ db: await testDatabase() });
  const writer = await logs.writer('task', 1000);
  writer.write({ kind: 'tool_end', tool: 'Bash', text: 'a\0b', failed: true });
  await expect
    .poll(async () => (await logs.read('task')).entries)
    .toEqual([{ at: expect.any(String), kind: 'tool_end', tool: 'Bash', text: 'a\0b', failed: true }]);

  const { cursor } = await logs.read('task');
  expect(await logs.read('task', cursor)).toEqual({ entries: [], cursor, more: false });
  writer.write({ kind: 'text', text: 'later' });
  await writer.close();
  expect((await logs.read('task', cursor)).entries).toMatchObject([{ text: 'later' }]);
});

test('no line is lost under the limit, across writers and pages', async () => {
  const logs = createLogs({ db: await testDatabase() });
  const lines = Array.from({ length: 20_000 }, (_, index) => `line ${index} ${'é'.repeat(30)}`);
  await append(logs, 'task', lines.slice(0, 15_000));
  await append(logs, 'other', ['elsewhere']);
  await append(logs, 'task', [lines.slice(15_000).join('\n')]);

  const { pages, texts } = await readAll(logs, 'task');
  expect(texts.join('\n') === lines.join('\n')).toBe(true);
  expect(pages.length).toBeGreaterThan(2);
  for (const page of pages) expect(Buffer.byteLength(JSON.stringify(page))).toBeLessThan(1_100_000);
});

test('the limit bounds all writers together, with one notice', async () => {
  const logs = createLogs({ db: await testDatabase() });
  for (const letter of 'abcd') await append(logs, 'task', [letter.repeat(400), 'short'], 1200);

  const { entries } = await readAll(logs, 'task');
  expect(entries.map(({ text }) => text[0]).join('')).toBe('asbsT');
  expect(entries.at(-1)).toMatchObject({ kind: 'notice', text: expect.stringContaining('task_log_limit_mb') });
});

test('a long line is parted between characters', async () => {
  const logs = createLogs({ db: await testDatabase() });
  const line = `x${'🙂'.repeat(50_000)}`;
  await append(logs, 'task', [line]);

  const { texts } = await readAll(logs, 'task');
  expect(texts.length).toBeGreaterThan(1);
  expect(Buffer.concat(texts.map((text) => Buffer.from(text))).toString() === line).toBe(true);
});

test('entries keep their order, once each, however the database fails', async () => {
  await fc.assert(
    fc.asyncProperty(fc.array(fc.boolean(), { maxLength: 10 }), async (failures) => {
      const stored: string[] = [];
      const writer = new ChunkWriter(
        async ({ entries }) => {
          if (failures.pop()) throw new Error('away');
          stored.push(...entries.map((json) => JSON.parse(json).tool));
        },
        { used: 0, limit: 1e9, cut: false },
      );
      const names = Array.from({ length: 40 }, (_, index) => String(index));
      for (const tool of names) {
        writer.write({ kind: 'tool_end', tool, text: 'x'.repeat(30_000) });
        await writer.drained();
      }
      failures.length = 0;
      await writer.close();
      expect(stored).toEqual(names);
    }),
    { numRuns: 15 },
  );
});

test('an old log goes whole, and one with a newer entry stays whole', async () => {
  const db = await testDatabase();
  const logs = createLogs({ db });
  await append(logs, 'old', ['first']);
  await append(logs, 'resumed', ['first']);
  await db.updateTable('log_chunks').set({ created_at: 1000 }).execute();
  await append(logs, 'resumed', ['second']);
  await logs.removeOlderThan(2000);

  expect((await readAll(logs, 'old')).texts).toEqual([]);
  expect((await readAll(logs, 'resumed')).texts).toEqual(['first', 'second']);
});
