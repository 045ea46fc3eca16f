import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { makeRepository } from '../support/git.js';
import { testService } from '../support/service.js';

const MEGABYTE = 1_000_000;
const PATIENTLY = { timeout: 280_000, interval: 500 };
const AGENT = `yes "$(seq -s ' ' 100)" | head -c ${1000 * MEGABYTE}; head -c ${200 * MEGABYTE} /dev/zero | tr '\\0' x
  echo; echo The end. | tee result.txt`;

test('1 GB of output and a line of 200 MB leave the service under 300 MB', async () => {
  const service = await testService();
  const { client } = service;
  await client.addAgent({ alias: 'flood', type: 'command', command: AGENT, default: true });
  const repository = (await client.addRepository({ source: makeRepository() })).repository.id;
  await client.setRepositorySecret({ repository, name: 'TOKEN', value: 'a-secret-to-look-for' });

  const { id } = await client.submitTask({ repository, instruction: 'Print a lot' });
  await expect.poll(() => client.getTask({ id }), PATIENTLY).not.toMatchObject({ finishedAt: null });
  const task = await client.getTask({ id });

  const [, peakKib] = readFileSync(`/proc/${service.process.pid}/status`, 'utf8').match(/^VmHWM:\s+(\d+)/m);
  expect(Number(peakKib) * 1024).toBeLessThan(300 * MEGABYTE);
  expect(task).toMatchObject({ state: 'completed', summary: expect.stringMatching(/The end\.$/) });
}, 300_000);
