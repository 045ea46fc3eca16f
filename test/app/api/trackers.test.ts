import { createHmac } from 'node:crypto';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { diagnoseTracker } from '../../../src/app/service/diagnose.js';
import { startApi } from '../../support/api.js';
import { makeRepository } from '../../support/git.js';
import { people, startLinear } from '../../support/linear.js';

let linear, api;
beforeAll(async () => {
  linear = await startLinear();
  api = await startApi({ ...linear.env, LINEAR_WEBHOOK_SECRET: 'a-dummy-secret' });
});
afterAll(() => Promise.all([api?.stop(), linear?.stop()]));

const add = async (source = makeRepository()) => (await api.owner.addRepository({ source })).repository;
const map = ({ id }, project: string, fields = {}, client = api.owner) =>
  client.setRepositoryTracker({
    repository: id,
    tracker: { kind: 'linear', project, allowed: ['members'], ...fields },
  });

test('no issue belongs to two repositories, not even to one that was removed and comes back', async () => {
  const [shop, search] = [await add(), await add()];
  await map(shop, 'ENG/Checkout');
  for (const project of ['ENG', 'eng/checkout']) await expect(map(search, project)).rejects.toThrow('already takes');
  await map(search, 'ENG/Search');
  await api.owner.removeRepository({ repository: shop.id });
  await map(search, 'ENG');
  await expect(add(shop.source)).rejects.toThrow('already takes');
  expect(await api.owner.setRepositoryTracker({ repository: search.id, tracker: null })).toMatchObject({
    tracker: null,
  });
  const back = await add(shop.source);
  expect(back.tracker).toEqual({ kind: 'linear', project: 'ENG/Checkout', allowed: ['members'] });
  expect(await diagnoseTracker(api.instance, back)).toMatchObject([{ status: 'ok' }]);
});

test('a refused mapping changes nothing', async () => {
  const repository = await add();
  await expect(map(repository, 'ENG/Search', { kind: 'jira' })).rejects.toThrow('it has linear');
  await expect(map(repository, 'ENG/Search', { allowed: [] })).rejects.toMatchObject({ code: 'invalid_input' });
  await expect(map(repository, 'ENG/Search', { allowed: [people.guest.email, 'x@acme.test'] })).rejects.toThrow(
    'x@acme',
  );
  await expect(map(repository, 'ENG/Search', {}, (await api.invite()).client)).rejects.toMatchObject({
    code: 'forbidden',
  });
  expect((await api.owner.getRepository({ repository: repository.id })).tracker).toBeNull();
});

test("Linear's delivery is answered with 200, which alone it takes for success", async () => {
  const body = JSON.stringify({ type: 'Issue', data: { identifier: 'OPS-1' }, webhookTimestamp: Date.now() });
  const headers = { 'linear-signature': createHmac('sha256', 'a-dummy-secret').update(body).digest('hex') };
  expect((await fetch(`${api.url}/webhook`, { method: 'POST', headers, body })).status).toBe(200);
});
