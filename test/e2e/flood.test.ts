import { expect, test } from 'vitest';
import { workbench } from './workbench.js';

const MEGABYTE = 1_000_000;

test('1 GB of output and a line of 200 MB leave the service under 300 MB', async (context) => {
  const bench = await workbench(context);
  await bench.repos.setSecret(bench.repository.id, { name: 'TOKEN', value: 'a-secret-to-look-for', forAgent: false });
  const run = await bench.command(
    `yes "$(seq -s ' ' 100)" | head -c ${1000 * MEGABYTE}; head -c ${200 * MEGABYTE} /dev/zero | tr '\\0' x
     echo; echo The end.`,
    { logBytes: 10 * MEGABYTE },
  );

  // This file has a process of its own, and the test runner's memory counts against us.
  expect(process.resourceUsage().maxRSS * 1024).toBeLessThan(300 * MEGABYTE);
  expect(run.ending).toEqual({ kind: 'finished' });
  expect(run.summary).toMatch(/The end\.$/);
  expect((await run.entries()).at(-1)?.text).toContain('size limit');
}, 300_000);
