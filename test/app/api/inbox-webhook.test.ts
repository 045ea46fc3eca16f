import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { expect, onTestFinished, test, vi } from 'vitest';
import { startApi } from '../../support/api.js';
import { runDue } from '../../support/scheduled.js';

test('inbox items go out in order, once for all processes, with retries', async () => {
  const received: unknown[] = [];
  const statuses: number[] = [];
  const server = createServer(async (request, response) => {
    received.push(await json(request));
    response.writeHead(statuses.shift() ?? 200, { 'Retry-After': '30' }).end();
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  const env = { PROPR_PUBLIC_URL: 'https://pullwright.test/' };
  const api = await startApi(env);
  const other = await startApi(env, { beside: api.dir });
  vi.useFakeTimers({ toFake: ['Date'] });
  onTestFinished(async () => {
    vi.useRealTimers();
    server.close();
    await other.stop();
    await api.stop();
  });
  const { db, inbox } = api.instance;
  const add = (title: string, severity: 'info' | 'error' = 'error') =>
    inbox.add(db, { key: title, severity, title, body: '' });
  async function sentAfter(ms: number) {
    vi.setSystemTime(Date.now() + ms);
    await Promise.all([api, other].map(({ instance }) => runDue(instance, 'inbox-webhook')));
    return received.splice(0);
  }

  await add('Earlier');
  await api.owner.setInboxWebhook({ url: `http://${host}/secret`, minSeverity: 'warning' });
  for (const title of ['One', 'Minor', 'Two']) await add(title, title === 'Minor' ? 'info' : 'error');
  statuses.push(429);
  expect(await sentAfter(0)).toMatchObject([{ title: 'One', url: 'https://pullwright.test/settings/health' }]);
  expect(await api.owner.getInboxWebhook({})).toMatchObject({ host, lastError: expect.stringContaining('429') });
  expect(await sentAfter(29_000)).toEqual([]);
  expect(await sentAfter(1000)).toMatchObject([{ title: 'One' }, { title: 'Two' }]);

  await api.owner.setInboxWebhook({ url: `http://${host}/secret`, format: 'slack' });
  await add('Refused');
  await add('<!channel> & more');
  statuses.push(400);
  expect(await sentAfter(0)).toMatchObject([
    {},
    { text: '&lt;!channel&gt; &amp; more\nhttps://pullwright.test/settings/health' },
  ]);
  expect(await sentAfter(60_000)).toEqual([]);
});
