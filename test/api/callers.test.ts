import { expect, onTestFinished, test } from 'vitest';
import { createRoutes } from '../../src/api/app.js';
import type { Caller } from '../../src/api/caller.js';
import { listen } from '../../src/api/index.js';
import { Environment } from '../../src/config/index.js';
import { createIntake } from '../../src/intake/index.js';
import { createClient, operations } from '../../src/model/index.js';
import { openInstance } from '../../src/service/instance.js';
import { makeRepository } from '../support/git.js';
import { tempDir } from '../support/temp.js';

/** The real parts without a worker, and a caller who may only work on the first of two repositories. */
async function limitedCaller() {
  const instance = await openInstance(new Environment({ HOME: tempDir(), PATH: '/usr/bin:/bin', LOG_LEVEL: 'silent' }));
  const intake = createIntake(instance);
  await instance.accounts.add({ alias: 'idle', type: 'command', command: 'true' });
  const submit = async () => {
    const repository = await instance.repos.add(makeRepository(), { watched: true });
    return (await intake.submit({ repository, instruction: 'Wait', agent: 'idle' })).task;
  };
  const [own, foreign] = [await submit(), await submit()];
  const caller: Caller = {
    memberId: 'member',
    permissions: ['tasks.read', 'tasks.run'],
    repositoryIds: [own.repositoryId],
  };
  const diagnose = () => Promise.reject(new Error('a detail for the log alone'));
  const { url, close } = await listen(
    createRoutes({ ...instance, intake, diagnose }, async () => caller),
    { port: 0 },
  );
  onTestFinished(async () => {
    await close();
    await instance.close();
  });
  return { instance, caller, url, client: createClient({ url }), own, foreign };
}

test('a route refuses a caller who lacks its permission', async () => {
  const { url, client, own } = await limitedCaller();
  const administrative = Object.values(operations).filter(({ permission }) => permission.startsWith('instance.'));
  for (const { method, path } of administrative) {
    expect([method, path, (await fetch(url + path, { method })).status]).toEqual([method, path, 403]);
  }
  await client.stopTask({ id: own.id });
  await expect(client.retryTask({ id: own.id, allowSecret: true })).rejects.toMatchObject({ code: 'forbidden' });
});

test("another repository's data is hidden", async () => {
  const { instance, client, own, foreign } = await limitedCaller();
  const { id, repository } = foreign;
  await instance.inbox.add(instance.db, {
    key: id,
    severity: 'error',
    title: 'Foreign',
    body: '',
    repositoryId: foreign.repositoryId,
  });

  expect((await client.listTasks({})).tasks).toMatchObject([{ id: own.id }]);
  expect((await client.listRepositories({})).repositories).toMatchObject([{ id: own.repositoryId }]);
  expect((await client.listInbox({})).items).toEqual([]);
  expect((await client.getLlmMetrics({})).tasks).toBe(1);
  for (const attempt of [
    () => client.getTask({ id }),
    () => client.readTaskLog({ id }),
    () => client.stopTask({ id }),
    () => client.retryTask({ id }),
    () => client.listTasks({ repository }),
    () => client.getRepository({ repository }),
    () => client.submitTask({ repository, instruction: 'Enter' }),
  ]) {
    await expect(attempt()).rejects.toMatchObject({ code: 'not_found' });
  }
});

test('an unexpected failure keeps its details to the log', async () => {
  const { caller, client } = await limitedCaller();
  caller.permissions = ['instance.manage_settings'];
  await expect(client.diagnose({})).rejects.toMatchObject({
    code: 'internal',
    message: 'The service failed unexpectedly; its log has the details.',
  });
});
