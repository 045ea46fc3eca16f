import { afterAll, beforeAll, expect, test } from 'vitest';
import { operations } from '../../../src/contract/index.js';
import { startApi, type TestApi } from '../../support/api.js';
import { makeRepository } from '../../support/git.js';

let api: TestApi;
beforeAll(async () => {
  api = await startApi({ DEFAULT_MAX_COST_USD: '0.25' });
  await api.owner.addAgent({ alias: 'script', type: 'command', command: 'true' });
});
afterAll(() => api.stop());

async function memberOf(files = {}) {
  const { id } = await api.instance.repos.add(makeRepository(files), { watched: true });
  return { repository: id, member: (await api.invite({ repositories: [id] })).client };
}

const refused = (whose) => ({ code: 'forbidden', message: expect.stringContaining(`above ${whose} spend cap`) });

test("a member cannot go above the instance's cap by any route", async () => {
  const { repository, member } = await memberOf({ 'a.txt': '' });
  const { id } = await member.submitTask({ repository, instruction: 'Work', maxCostUsd: 0.25 });
  await member.stopTask({ id });
  const goal = await member.createGoal({ repository, objective: 'Work' });
  const definition = { name: 'Nightly', prompt: 'Look', repositories: [repository] };
  const automation = await member.createAutomation(definition);
  const requests = {
    submitTask: { repository, instruction: 'Work' },
    retryTask: { id },
    followUpTask: { id, instruction: 'More' },
    createGoal: { repository, objective: 'Work' },
    resumeGoal: { id: goal.id },
    createPlan: { repository, description: 'Work' },
    previewImport: { repository, taskDescription: 'Work', format: 'text' },
    createAutomation: definition,
    updateAutomation: { id: automation.id },
    startReplay: { repository },
  };
  const withCap = Object.entries(operations).filter(([, { input }]) => 'maxCostUsd' in input.shape);
  expect(withCap.map(([name]) => name).sort()).toEqual(Object.keys(requests).sort());
  for (const [name, fields] of Object.entries(requests)) {
    await expect(member[name]({ ...fields, maxCostUsd: 5000 }), name).rejects.toMatchObject(refused("the instance's"));
  }
});

test("the repository's cap comes first, and a member's retry does not inherit an administrator's", async () => {
  const { repository, member } = await memberOf({ '.propr/workflow.yml': 'limits: {max_cost_usd: 2}' });
  const submit = (client, maxCostUsd) => client.submitTask({ repository, instruction: 'Work', maxCostUsd });
  await submit(member, 2);
  await expect(submit(member, 3)).rejects.toMatchObject(refused("the repository's"));

  const { id } = await submit(api.owner, 5000);
  await api.owner.stopTask({ id });
  const retry = await member.retryTask({ id });
  expect((await api.instance.tasks.get(retry.id)).overrides.maxCostUsd).toBe(2);
});

test('a value beside the marker is refused, and one too short to redact is saved with a warning', async () => {
  const update = (changes) => api.owner.updateAgent({ alias: 'script', ...changes });
  expect(await update({ envVars: { PIN: '1234567', LONG: '12345678' } })).toMatchObject({
    unmetered: true,
    warnings: [expect.stringMatching(/^PIN of script is shorter/)],
  });
  expect(await update({ providerKey: 'first-key' })).toMatchObject({ unmetered: false, warnings: [] });
  for (const changes of [{ providerKey: '[REDACTED]new-key' }, { envVars: { LONG: 'new [REDACTED]' } }]) {
    await expect(update(changes)).rejects.toThrow('has [REDACTED] in it');
  }
});
