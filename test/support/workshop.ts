import { expect, onTestFinished } from 'vitest';
import { createRoutes } from '../../src/app/api/app.js';
import { listen } from '../../src/app/api/index.js';
import { createClient } from '../../src/contract/index.js';
import type { Caller } from '../../src/domain/access/index.js';
import { testInstance } from './instance.js';

/** An in-process instance that tends plans and goals, with one repository, a shell line as its agent, and its API. */
export async function workshop(source: string, command: string, env: Record<string, string> = {}) {
  const instance = await testInstance({ PLAN_POLL_INTERVAL_MS: '250', ...env });
  const caller: Caller = { memberId: 'member', login: 'ada', permissions: ['tasks.read', 'tasks.run'] };
  const diagnose = async () => [];
  const routes = createRoutes({ ...instance, diagnose }, async () => caller);
  const { url, close } = await listen(routes, { port: 0 });
  instance.startScheduler();
  onTestFinished(close);
  await instance.accounts.add({ alias: 'shell', type: 'command', command, default: true });
  const { id: repository } = await instance.repos.add(source, { watched: true });
  const client = createClient({ url });

  async function reach<Data>(read: () => Promise<Data>, expected: object) {
    await expect.poll(read, { timeout: 110_000, interval: 200 }).toMatchObject(expected);
    return read();
  }
  async function callTool(name: string, input: object) {
    const response = await fetch(`${url}/api/mcp`, {
      method: 'POST',
      headers: { 'content-type': 'application/json', accept: 'application/json, text/event-stream' },
      body: JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name, arguments: input } }),
    });
    return JSON.parse(JSON.parse(await response.text()).result.content[0].text);
  }

  return {
    instance,
    callTool,
    client,
    caller,
    repository,
    plan: (id: number, expected: object) => reach(() => client.getPlan({ id }), expected),
    goal: (id: number, expected: object) => reach(() => client.getGoal({ id }), expected),
    inbox: async () => (await client.listInbox({})).items.map(({ title }) => title).reverse(),
  };
}

export const issue = (key: string, ...dependsOn: string[]) => ({
  key,
  title: `Add ${key}`,
  body: `Write ${key}.txt.`,
  acceptanceCriteria: [`${key}.txt exists`],
  dependsOn,
});
